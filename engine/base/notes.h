/* What was dropped, merged or assumed. Notes are stored with a task and shown on cached runs too, so they
 * never hold a stage's name or a file's path: they say ROLE("data") or ROLE("file"), the setting that names
 * it, and the name is filled in on display. A task's error may do the same. */
#pragma once

#include "engine/base/text.h"

#define ROLE_OPEN "\001"
#define ROLE_CLOSE "\002"
#define ROLE(setting) ROLE_OPEN setting ROLE_CLOSE
/* The usual ones, which read better within a long message. */
#define NAME_OF_DATA ROLE("data")
#define NAME_OF_MODEL ROLE("model")
#define NAME_OF_FILE ROLE("file")

typedef enum { NOTE_PLAIN, NOTE_WARNING } NoteLevel;

typedef struct {
    NoteLevel level;
    const char *text;
} Note;

/* Start one as {.arena = arena}. It is for one thread: in a loop give each turn its own, and merge them in
 * order. */
typedef struct {
    Arena *arena;
    VECTOR(Note) list;
} Notes;

/* `notes` may be NULL, to hear nothing. A note that is already there is not repeated. */
void note(Notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* A note that the user should see even without opening the report. */
void note_warning(Notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* `from` may be NULL. */
void notes_merge(Notes *notes, const Notes *from);
