"""Turns a call into a job, by running its function on stand-ins, and remembers that for the calls that are like it."""
