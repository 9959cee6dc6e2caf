"""Cuts a graph into the fewest plans, and writes their formulas. It calls no library.

lowering    Moves every view down to the arrays that are read. What is left are a few *sources*, each of which
            transforms, sums or stores one elementwise *form* of earlier sources.
pairing     Makes one convolution of a transform, the arithmetic on its result, and the transform back.
cutting     Gives each transform a *stage*, and lets the stores and sums that read it ride along.
launches    Describes a stage as a plan, with its formulas and the places of its arrays.
program     Lists the launches, and when each buffer is needed.
"""
