/* What the parser of expressions hands to their evaluator: instructions for a stack of arrays. */
#pragma once

#include "stages/numerics/expression.h"

typedef enum {
    OP_NUMBER,
    OP_OPERAND,
    /* Of the top array. */
    OP_NEGATE,
    OP_NOT,
    OP_IS_MISSING,
    OP_CALL,
    /* Of the top two. */
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_POWER,
    OP_MIN,
    OP_MAX,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_OR,
    /* Of the top three. */
    OP_IFELSE,
} Operation;

struct Instruction {
    Operation operation;
    double number;
    size_t operand;
    double (*function)(double);
};

/* How many arrays it takes from the stack. It puts one back. */
static inline size_t operation_inputs(Operation operation)
{
    return operation < OP_NEGATE ? 0 : operation < OP_ADD ? 1 : operation < OP_IFELSE ? 2 : 3;
}
