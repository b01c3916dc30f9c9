#include "engine/base/notes.h"

static void add(Notes *notes, NoteLevel level, const char *text)
{
    for (size_t i = 0; i < notes->list.count; i++)
        if (text_equal(notes->list.items[i].text, text))
            return;
    PUSH(notes->arena, &notes->list, (Note){level, text_copy(notes->arena, text)});
}

PRINTF_LIKE(3, 0) static void add_formatted(Notes *notes, NoteLevel level, const char *format, va_list args)
{
    if (!notes)
        return;
    Buffer text = {0};
    buffer_vformat(&text, format, args);
    add(notes, level, buffer_bytes(&text).data);
    buffer_free(&text);
}

void note(Notes *notes, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_formatted(notes, NOTE_PLAIN, format, args);
    va_end(args);
}

void note_warning(Notes *notes, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_formatted(notes, NOTE_WARNING, format, args);
    va_end(args);
}

void notes_merge(Notes *notes, const Notes *from)
{
    for (size_t i = 0; notes && from && i < from->list.count; i++)
        add(notes, from->list.items[i].level, from->list.items[i].text);
}
