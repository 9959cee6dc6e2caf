/*
 * The layer keeps only what programs can observe: which problems were planned, for FFTW_WISDOM_ONLY. Wisdom of FFTW's
 * own goes to the peer. Until there is one it is kept as text, so that a program that rewrites its file loses nothing.
 * Each precision has its own, chosen by `real_bytes`.
 */
#ifndef WISDOM_H
#define WISDOM_H

#include <stdio.h>

#include "problem.h"

enum rigor { ESTIMATE, MEASURE, PATIENT, EXHAUSTIVE };

void wisdom_add(const struct problem *problem, bool in_place, enum rigor rigor);
bool wisdom_covers(const struct problem *problem, bool in_place, enum rigor rigor);
void wisdom_forget(int real_bytes);

/* Gives the peer, which must exist, the wisdom that was imported before it was loaded. */
void wisdom_hand_over(int real_bytes);

/* The caller frees the text. NULL without memory. */
char *wisdom_text(int real_bytes);
bool wisdom_export(int real_bytes, void (*write_char)(char, void *), void *data);

/* An import that fails changes nothing. */
bool wisdom_import(int real_bytes, int (*read_char)(void *), void *data);
bool wisdom_import_file(int real_bytes, FILE *file);
bool wisdom_import_path(int real_bytes, const char *path);
bool wisdom_import_system(int real_bytes);

#endif
