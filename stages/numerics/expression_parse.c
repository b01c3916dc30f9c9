/* Precedence climbing, straight from the text to stack instructions. */
#include "engine/base/number.h"
#include "stages/numerics/expression_code.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { DEEPEST = 100 };
enum {
    BINDS_OR = 1,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_SIGN,
    BINDS_POWER
};

typedef struct {
    const char *symbol;
    Operation operation;
    int binds;
} Operator;

/* A symbol comes before any that it starts with. */
static const Operator operators[] = {
    {"or", OP_OR, BINDS_OR},
    {"||", OP_OR, BINDS_OR},
    {"|", OP_OR, BINDS_OR},
    {"and", OP_AND, BINDS_AND},
    {"&&", OP_AND, BINDS_AND},
    {"&", OP_AND, BINDS_AND},
    {"<=", OP_AT_MOST, BINDS_COMPARISON},
    {">=", OP_AT_LEAST, BINDS_COMPARISON},
    {"<", OP_LESS, BINDS_COMPARISON},
    {">", OP_GREATER, BINDS_COMPARISON},
    {"==", OP_EQUAL, BINDS_COMPARISON},
    {"!=", OP_UNEQUAL, BINDS_COMPARISON},
    {"+", OP_ADD, BINDS_SUM},
    {"-", OP_SUBTRACT, BINDS_SUM},
    {"**", OP_POWER, BINDS_POWER},
    {"^", OP_POWER, BINDS_POWER},
    {"*", OP_MULTIPLY, BINDS_PRODUCT},
    {"/", OP_DIVIDE, BINDS_PRODUCT},
};

typedef struct {
    const char *name;
    Operation operation; /* one of two arrays is folded over any number of values */
    double (*function)(double);
} Function;

static const Function functions[] = {
    {"abs", OP_CALL, fabs},  {"sqrt", OP_CALL, sqrt},       {"exp", OP_CALL, exp},
    {"log", OP_CALL, log},   {"log10", OP_CALL, log10},     {"log1p", OP_CALL, log1p},
    {"sin", OP_CALL, sin},   {"cos", OP_CALL, cos},         {"floor", OP_CALL, floor},
    {"ceil", OP_CALL, ceil}, {"round", OP_CALL, nearbyint}, {"is_missing", OP_IS_MISSING, NULL},
    {"min", OP_MIN, NULL},   {"max", OP_MAX, NULL},         {"sum", OP_ADD, NULL},
    {"mean", OP_ADD, NULL},  {"ifelse", OP_IFELSE, NULL},
};

typedef struct {
    Arena *arena;
    Error *err;
    const char *text, *at;
    VECTOR(Operand) operands;
    VECTOR(Instruction) code;
    size_t depth, height, stack_size;
} Parser;

static bool parse_binding(Parser *parser, int least);

static bool refuse(const Parser *parser, const char *what)
{
    size_t character = 1;
    for (const char *at = parser->text; at < parser->at; at++)
        character += ((unsigned char)*at & 0xc0) != 0x80;
    if (!*parser->at)
        return fail(parser->err, "at the end: %s", what);
    return fail(parser->err, "at character %zu: %s", character, what);
}

static void emit(Parser *parser, Instruction instruction)
{
    PUSH(parser->arena, &parser->code, instruction);
    parser->height = parser->height + 1 - operation_inputs(instruction.operation);
    parser->stack_size = parser->height > parser->stack_size ? parser->height : parser->stack_size;
}

static bool in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || (unsigned char)c >= 0x80;
}

static void skip_spaces(Parser *parser)
{
    parser->at += strspn(parser->at, " \t\r\n");
}

static bool next_is(Parser *parser, const char *symbol)
{
    skip_spaces(parser);
    return text_starts_with(parser->at, symbol) &&
           !(in_name(symbol[0]) && in_name(parser->at[strlen(symbol)]));
}

static bool accept(Parser *parser, const char *symbol)
{
    const bool found = next_is(parser, symbol);
    parser->at += found ? strlen(symbol) : 0;
    return found;
}

static bool parse_quoted(Parser *parser, const char **out)
{
    const char *start = parser->at + 1, *end = strchr(start, *parser->at);
    if (!end)
        return refuse(parser, "this quote is never closed");
    *out = text_slice(parser->arena, start, (size_t)(end - start));
    parser->at = end + 1;
    return true;
}

/* A name, with the comparison to a text that may follow it. */
static bool parse_operand(Parser *parser, const char *name)
{
    Operand operand = {name, NULL};
    const char *after_name = parser->at;
    const bool unequal = accept(parser, "!=");
    if (!(unequal || accept(parser, "==")) || !(next_is(parser, "'") || next_is(parser, "\"")))
        parser->at = after_name;
    else if (!parse_quoted(parser, &operand.equals))
        return false;
    size_t slot = 0;
    while (slot < parser->operands.count &&
           !(text_equal(parser->operands.items[slot].name, name) &&
             text_equal(parser->operands.items[slot].equals, operand.equals)))
        slot++;
    if (slot == parser->operands.count)
        PUSH(parser->arena, &parser->operands, operand);
    emit(parser, (Instruction){OP_OPERAND, .operand = slot});
    if (operand.equals && unequal)
        emit(parser, (Instruction){.operation = OP_NOT});
    return true;
}

static bool parse_number(Parser *parser)
{
    const char *end = parser->at;
    while (in_name(*end) || ((*end == '-' || *end == '+') && tolower((unsigned char)end[-1]) == 'e'))
        end++;
    double number;
    if (!number_parse_span(parser->at, (size_t)(end - parser->at), &number))
        return refuse(parser, "this is not a number; put a name that starts with a digit in quotes");
    parser->at = end;
    emit(parser, (Instruction){OP_NUMBER, .number = number});
    return true;
}

static const Function *find_function(Parser *parser, const char *name)
{
    NameVector known = {0};
    for (const Function *function = functions; function < functions + COUNT_OF(functions); function++) {
        if (text_equal(function->name, name))
            return function;
        PUSH(parser->arena, &known, function->name);
    }
    error_set(parser->err, "there is no function '%s' (a name with brackets in it needs quotes); %s", name,
              names_hint(parser->arena, NAMES_OF(known), name));
    return NULL;
}

static bool parse_call(Parser *parser, const char *name)
{
    const Function *function = find_function(parser, name);
    if (!function)
        return false;
    const Instruction instruction = {function->operation, .function = function->function};
    const size_t wanted = operation_inputs(function->operation);
    size_t given = 0;
    do {
        if (!parse_binding(parser, BINDS_OR))
            return false;
        if (++given > 1 && wanted == 2)
            emit(parser, instruction);
    } while (accept(parser, ","));
    if (!accept(parser, ")"))
        return refuse(parser, "expected ',' or ')'");
    /* Of one value, these could be mistaken for the mean or the range of a whole column. */
    if (wanted == 2 && given < 2)
        return fail(parser->err, "'%s' takes two values or more, and works on each sample by itself", name);
    if (wanted != 2 && given != wanted)
        return fail(parser->err, "'%s' takes %zu value%s, not %zu", name, wanted, plural(wanted), given);
    if (wanted != 2)
        emit(parser, instruction);
    if (text_equal(name, "mean")) {
        emit(parser, (Instruction){OP_NUMBER, .number = (double)given});
        emit(parser, (Instruction){.operation = OP_DIVIDE});
    }
    return true;
}

static bool parse_prefixed(Parser *parser, int binds, Operation operation)
{
    if (!parse_binding(parser, binds))
        return false;
    emit(parser, (Instruction){.operation = operation});
    return true;
}

static bool parse_value(Parser *parser)
{
    if (accept(parser, "-"))
        return parse_prefixed(parser, BINDS_SIGN, OP_NEGATE);
    if (accept(parser, "+"))
        return parse_binding(parser, BINDS_SIGN);
    if (accept(parser, "not") || accept(parser, "!"))
        return parse_prefixed(parser, BINDS_NOT, OP_NOT);
    if (accept(parser, "("))
        return parse_binding(parser, BINDS_OR) && (accept(parser, ")") || refuse(parser, "expected ')'"));
    const char *start = parser->at, *name = NULL;
    if (*start && strchr("\"'`", *start))
        return parse_quoted(parser, &name) && parse_operand(parser, name);
    if (isdigit((unsigned char)*start) || *start == '.')
        return parse_number(parser);
    while (in_name(*parser->at))
        parser->at++;
    if (parser->at == start)
        return refuse(parser, "expected a number, a name or '('");
    name = text_slice(parser->arena, start, (size_t)(parser->at - start));
    return accept(parser, "(") ? parse_call(parser, name) : parse_operand(parser, name);
}

static const Operator *next_operator(Parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (next_is(parser, operators[i].symbol))
            return &operators[i];
    return NULL;
}

/* A value, and all operators after it that bind at least so tightly. */
static bool parse_binding(Parser *parser, int least)
{
    if (++parser->depth > DEEPEST)
        return refuse(parser, "an expression may nest at most 100 deep");
    if (!parse_value(parser))
        return false;
    bool compared = false;
    for (const Operator *next; (next = next_operator(parser)) && next->binds >= least;) {
        if (compared && next->binds == BINDS_COMPARISON)
            return refuse(parser, "comparisons do not chain; join them with 'and'");
        compared = next->binds == BINDS_COMPARISON;
        parser->at += strlen(next->symbol);
        /* Powers group to the right, and all else to the left. */
        if (!parse_prefixed(parser, next->binds + (next->operation != OP_POWER), next->operation))
            return false;
    }
    parser->depth--;
    return true;
}

bool expression_parse(Arena *arena, const char *text, Expression *out, Error *err)
{
    Parser parser = {.arena = arena, .err = err, .text = text, .at = text};
    if (!parse_binding(&parser, BINDS_OR))
        return false;
    if (*parser.at)
        return refuse(&parser, *parser.at == '='   ? "write '==' to compare"
                               : *parser.at == ')' ? "this bracket was never opened"
                                                   : "expected an operator; a name with spaces needs quotes");
    *out = (Expression){parser.operands.items, parser.operands.count, parser.code.items, parser.code.count,
                        parser.stack_size};
    return true;
}
