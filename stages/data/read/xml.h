/* XML as a stream of elements, through Expat. Names come without their namespace prefixes. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/error.h"

typedef struct {
    /* `attributes` are names and values in turn, ending with NULL. */
    void (*start)(void *context, const char *name, const char **attributes);
    /* Optional. `text` is what came after the last start. */
    void (*end)(void *context, const char *name, const char *text);
    void *context;
} XmlHandlers;

bool xml_parse(Bytes xml, XmlHandlers handlers, Error *err);
/* "" if there is none. */
const char *xml_attribute(const char **attributes, const char *name);
