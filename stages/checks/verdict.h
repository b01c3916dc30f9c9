/* Every check ends in a verdict: a status, the number behind it, and a sentence in plain words. */
#pragma once

#include "engine/stage/stage.h"

typedef enum { VERDICT_PASS, VERDICT_WARN, VERDICT_FAIL, VERDICT_SKIPPED } VerdictStatus;

typedef struct {
    const char *check;
    VerdictStatus status;
    double value; /* NAN if there is none */
    const char *message;
} Verdict;

typedef VECTOR(Verdict) Verdicts;

/* The first row of a check's tables. */
#define VERDICT_TABLE \
    { \
        "verdict", TABLE_HEADLINE, \
            "`check`, `status` (pass, warn, fail, or skipped where it does not apply), `value`, `message`." \
    }

void verdicts_write(const StageCall *call, const Verdict *verdicts, size_t count);
/* For a check that does not apply to this model or these data. Returns true, as its stage then should. */
bool verdict_skip(const StageCall *call, const char *check, const char *reason);
/* For a value of which more is worse. NAN is skipped. */
VerdictStatus verdict_above(double value, double warn_above, double fail_above);
