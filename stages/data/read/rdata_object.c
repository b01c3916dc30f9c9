/* What an R object is. */
#include "stages/data/read/rdata_object.h"

#include <string.h>

static bool holds_text(const RObject *object, const char *text)
{
    const uint8_t *at = object->cells;
    for (size_t i = 0; object->form == R_STORED && i < object->length; i++) {
        const Bytes held = r_next_string(&at).bytes;
        if (held.data && held.size == strlen(text) && memcmp(held.data, text, held.size) == 0)
            return true;
    }
    return false;
}

bool r_is_symbol(const RObject *object, const char *name)
{
    return object->type == R_SYMBOL && holds_text(object, name);
}

const RObject *r_attribute(const RObject *object, const char *name)
{
    const RObject *all = object->attributes;
    for (size_t i = 0; all && all->type == R_PAIRLIST && i < all->length; i++)
        if (r_is_symbol(all->tags[i], name))
            return all->items[i];
    return NULL;
}

bool r_inherits(const RObject *object, const char *class_name)
{
    const RObject *classes = r_attribute(object, "class");
    return classes && classes->type == R_CHARACTER && holds_text(classes, class_name);
}

bool r_is_data_frame(const RObject *object)
{
    return object->type == R_LIST && r_inherits(object, "data.frame");
}

int64_t r_integer_at(const RObject *vector, size_t position)
{
    if (vector->type != R_INTEGER || position >= vector->length)
        return 0;
    if (vector->form == R_STORED)
        return (int32_t)r_word(vector->cells + 4 * position);
    const double value = r_double(vector->cells + 8) + (double)position * r_double(vector->cells + 16);
    return value >= 0 && value <= INT32_MAX ? (int64_t)value : 0;
}

bool r_is_row_count(const RObject *row_names)
{
    return row_names->length == 2 && r_integer_at(row_names, 0) == INT32_MIN;
}

RShape r_shape_of(const RObject *object)
{
    if (r_is_data_frame(object)) {
        const RObject *names = r_attribute(object, "row.names");
        if (names && r_is_row_count(names))
            return (RShape){
                2, (size_t)(r_integer_at(names, 1) < 0 ? -r_integer_at(names, 1) : r_integer_at(names, 1)),
                object->length};
        return (RShape){2,
                        names            ? names->length
                        : object->length ? object->items[0]->length
                                         : 0,
                        object->length};
    }
    const RObject *dim = r_attribute(object, "dim");
    if (!dim || dim->length < 2)
        return (RShape){1, object->length, 1};
    return (RShape){dim->length, (uint32_t)r_integer_at(dim, 0), (uint32_t)r_integer_at(dim, 1)};
}

bool r_is_table(const RObject *object)
{
    return r_is_data_frame(object) || (r_has_cells(object) && r_shape_of(object).dimensions <= 2);
}

const char *r_first_text(RDecoder *decoder, const RObject *object)
{
    const char *const *texts;
    Error ignored;
    const bool is_text = object && (object->type == R_SYMBOL || object->type == R_CHARACTER);
    return is_text && object->length > 0 && r_texts(decoder, object, &texts, &ignored) ? texts[0] : NULL;
}

static const char *type_words(RType type)
{
    static const char *const words[R_REFERENCE + 1] = {
        [R_SYMBOL] = "a symbol",
        [R_PAIRLIST] = "a list",
        [R_CLOSURE] = "a function",
        [R_ENVIRONMENT] = "an environment",
        [R_PROMISE] = "a promise",
        [R_CALL] = "a call",
        [R_SPECIAL] = "a function",
        [R_BUILTIN] = "a function",
        [R_COMPLEX] = "a complex vector",
        [R_LIST] = "a list",
        [R_EXPRESSION] = "an expression",
        [R_BYTECODE] = "byte code",
        [R_POINTER] = "an external pointer",
        [R_RAW] = "a raw vector",
        [R_S4] = "an S4 object",
        [R_ALTREP] = "a package's own kind of vector",
        [R_PACKAGE] = "an environment",
        [R_NAMESPACE] = "an environment",
        [R_NULL] = "NULL",
    };
    return words[type] ? words[type] : "one of R's internal objects";
}

const char *r_describe(RDecoder *decoder, const RObject *object)
{
    const RShape shape = r_shape_of(object);
    if (r_is_table(object) && shape.dimensions == 2)
        return text_format(decoder->arena, "a %s, %zu x %zu",
                           r_is_data_frame(object) ? "data frame" : "matrix", shape.rows, shape.columns);
    if (r_is_table(object))
        return text_format(decoder->arena, "a vector of %zu", shape.rows);
    if (r_has_cells(object))
        return text_format(decoder->arena, "an array of %zu dimensions", shape.dimensions);
    const char *class_name =
        r_first_text(decoder, object->type == R_ALTREP ? object->items[0] : r_attribute(object, "class"));
    return class_name ? text_format(decoder->arena, "%s of class '%s'", type_words(object->type), class_name)
                      : type_words(object->type);
}
