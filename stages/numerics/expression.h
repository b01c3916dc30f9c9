/* Arithmetic on whole arrays, such as `sqrt(MI)` or `100 * Pinus / (Pinus + "Quercus deciduous")`. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/text.h"

/* The language, as Markdown, for the help of stages that take an expression. */
#define EXPRESSION_HELP \
    "| | |\n|---|---|\n" \
    "| arithmetic | `+`, `-`, `*`, `/`, `^` |\n" \
    "| comparisons, which give 1 or 0 | `<`, `<=`, `>`, `>=`, `==`, `!=`, joined by `and`, `or`, `not` |\n" \
    "| functions of one value | `abs`, `sqrt`, `exp`, `log` (natural), `log10`, `log1p`, `sin`, `cos` (of " \
    "radians), `floor`, `ceil`, `round` (halves to even), `is_missing` |\n" \
    "| functions of several | `min`, `max`, `sum`, `mean`, `ifelse(test, yes, no)` |\n\n" \
    "A name with spaces or punctuation goes in quotes or backticks. Straight after `NAME ==` or `NAME !=`, " \
    "quotes hold text instead: `biome == 'steppe'`. A missing value makes the result missing, except in " \
    "`is_missing` and in the branch of `ifelse` that is not taken. So does a result that is undefined or " \
    "infinite."

/* An array that the caller must supply. */
typedef struct {
    const char *name;
    const char *equals; /* if set, the array is to hold 1 where the named text is this, and otherwise 0 */
} Operand;

typedef struct Instruction Instruction;

typedef struct {
    const Operand *operands; /* distinct, in order of appearance */
    size_t operand_count;
    const Instruction *code;
    size_t length, stack_size;
} Expression;

/* The error names the place in the text. */
bool expression_parse(Arena *arena, const char *text, Expression *out, Error *err);
/* `operands` holds an array of `count` values for each of the expression's; NAN is missing, there and in
 * `out`. Takes a few kilobytes of `scratch`, whatever the count. */
void expression_evaluate(Arena *scratch, const Expression *expression, const double *const *operands,
                         size_t count, double *out);
