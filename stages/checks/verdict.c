#include "stages/checks/verdict.h"

void verdicts_write(const StageCall *call, const Verdict *verdicts, size_t count)
{
    static const char *const words[] = {"pass", "warn", "fail", "skipped"};
    Table table = {.rows = count};
    const char **checks = table_add_texts(call->arena, &table, "check"),
               **statuses = table_add_texts(call->arena, &table, "status");
    double *values = table_add_numbers(call->arena, &table, "value");
    const char **messages = table_add_texts(call->arena, &table, "message");
    for (size_t i = 0; i < count; i++) {
        checks[i] = verdicts[i].check;
        statuses[i] = words[verdicts[i].status];
        values[i] = verdicts[i].value;
        messages[i] = verdicts[i].message;
    }
    stage_table(call, "verdict", &table);
}

bool verdict_skip(const StageCall *call, const char *check, const char *reason)
{
    verdicts_write(call, &(Verdict){check, VERDICT_SKIPPED, NAN, reason}, 1);
    return true;
}

VerdictStatus verdict_above(double value, double warn_above, double fail_above)
{
    return isnan(value)         ? VERDICT_SKIPPED
           : value > fail_above ? VERDICT_FAIL
           : value > warn_above ? VERDICT_WARN
                                : VERDICT_PASS;
}
