#include "stages/numerics/expression_code.h"

#include "stages/numerics/extremes.h"

#include <math.h>

/* Values at a time: enough to pay for choosing the operation, few enough to stay in the fastest cache. */
enum { BLOCK = 256 };

#define EACH(value) \
    for (size_t i = 0; i < count; i++) \
    a[i] = (value)
/* For operations that would otherwise hide a missing value. */
#define EACH_KNOWN(value) EACH(isnan(a[i]) || isnan(b[i]) ? (double)NAN : (double)(value))

/* The result replaces `a`; `b` and `c` are the arrays above it on the stack. */
VECTORIZED static void apply(const Instruction *instruction, const double *const *operands, size_t first,
                             size_t count, double *restrict a, const double *restrict b,
                             const double *restrict c)
{
    // clang-format off
    switch (instruction->operation) {
    case OP_NUMBER:     EACH(instruction->number); break;
    case OP_OPERAND:    EACH(operands[instruction->operand][first + i]); break;
    case OP_NEGATE:     EACH(-a[i]); break;
    case OP_NOT:        EACH(isnan(a[i]) ? a[i] : a[i] == 0); break;
    case OP_IS_MISSING: EACH(isnan(a[i]) ? 1 : 0); break;
    case OP_CALL:       EACH(instruction->function(a[i])); break;
    case OP_ADD:        EACH(a[i] + b[i]); break;
    case OP_SUBTRACT:   EACH(a[i] - b[i]); break;
    case OP_MULTIPLY:   EACH(a[i] * b[i]); break;
    case OP_DIVIDE:     EACH(a[i] / b[i]); break;
    case OP_POWER:      EACH_KNOWN(b[i] == 2 ? a[i] * a[i] : pow(a[i], b[i])); break;
    case OP_MIN:        EACH_KNOWN(a[i] < b[i] ? a[i] : b[i]); break;
    case OP_MAX:        EACH_KNOWN(a[i] > b[i] ? a[i] : b[i]); break;
    case OP_LESS:       EACH_KNOWN(a[i] < b[i]); break;
    case OP_AT_MOST:    EACH_KNOWN(a[i] <= b[i]); break;
    case OP_GREATER:    EACH_KNOWN(a[i] > b[i]); break;
    case OP_AT_LEAST:   EACH_KNOWN(a[i] >= b[i]); break;
    case OP_EQUAL:      EACH_KNOWN(a[i] == b[i]); break;
    case OP_UNEQUAL:    EACH_KNOWN(a[i] != b[i]); break;
    case OP_AND:        EACH_KNOWN(a[i] != 0 && b[i] != 0); break;
    case OP_OR:         EACH_KNOWN(a[i] != 0 || b[i] != 0); break;
    case OP_IFELSE:     EACH(isnan(a[i]) ? a[i] : a[i] != 0 ? b[i] : c[i]); break;
    }
    // clang-format on
    /* One bit pattern for missing and one for zero, so that equal results hash alike. */
    EACH(isfinite(a[i]) ? a[i] + 0.0 : (double)NAN);
}

void expression_evaluate(Arena *scratch, const Expression *expression, const double *const *operands,
                         size_t count, double *out)
{
    double(*stack)[BLOCK] = arena_zeroed(scratch, expression->stack_size + 2, sizeof *stack);
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t size = fewer(count - first, BLOCK);
        size_t height = 0;
        for (size_t i = 0; i < expression->length; i++, height++) {
            height -= operation_inputs(expression->code[i].operation);
            apply(&expression->code[i], operands, first, size, stack[height], stack[height + 1],
                  stack[height + 2]);
        }
        for (size_t i = 0; i < size; i++)
            out[first + i] = stack[0][i];
    }
}
