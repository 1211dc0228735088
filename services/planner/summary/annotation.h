/* The library's sources, with how often each line ran. */
#pragma once

#include "step/step.h"

#define ANNOTATION_NO_CODE (-1)

typedef struct {
    double count;   /* or ANNOTATION_NO_CODE */
    bool is_partly; /* it has a branch that was never taken */
} LineCoverage;

typedef struct {
    char *file;       /* relative to the repository */
    GStrv lines;      /* as they are in the file */
    GArray *coverage; /* a LineCoverage for each line */
    int covered;      /* lines */
    int total;
} Annotation;

/* The line at a position from 0, fit to be shown. */
char *annotation_line(const Annotation *annotation, guint position);

/* An array of Annotation for the latest measurement, with the most lines that never ran first. */
GPtrArray *annotations_take(const Step *step);

/* Writes coverage/annotated/<file>.txt for each. */
MUST_CHECK bool annotations_publish(const GPtrArray *annotations, const Step *step, GError **error);
