#include "stages/figures/typeset.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

static const char ellipsis[] = "…";

/* In font sizes. */
static double ascii_width(char c)
{
    static const struct {
        const char *members;
        double width;
    } classes[] = {
        {"ijlI'", 0.3},  {" .,:;/\\|", 0.34}, {"frt()[]-!", 0.42}, {"cszJ\"*_`", 0.56}, {"kvxy", 0.6},
        {"EPSTY", 0.68}, {"ABCKRVXZ", 0.73},  {"DGHNOQU&", 0.79},  {"w#+<=>^~", 0.84},  {"mMW%@", 1.02},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strchr(classes[i].members, c))
            return classes[i].width;
    return c < ' ' ? 1.05 : 0.64;
}

/* Steps over one character, and returns its width in font sizes. */
static double take_character(const char **text)
{
    utf8proc_int32_t code;
    const utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)*text, -1, &code);
    *text += length > 0 ? length : 1;
    if (length == 1)
        return ascii_width((char)code);
    if (length > 0 && utf8proc_charwidth(code) == 0)
        return 0;
    if (code == 0xb0 || code == 0xb7 || code == 0xb2) /* degree, middle dot, squared */
        return 0.5;
    if (code == 0x2212) /* minus */
        return 0.84;
    const bool is_small_latin = length == 2 && code < 0x250 && utf8proc_islower(code);
    return is_small_latin ? 0.7 : 1.05;
}

const char *text_printable(Arena *arena, const char *text)
{
    Buffer out = {0};
    while (*text) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
        if (length < 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CN)
            buffer_text(&out, "\uFFFD");
        else
            buffer_append(&out, code < ' ' ? " " : text, (size_t)length);
        text += length > 0 ? length : 1;
    }
    return buffer_finish(&out, arena);
}

static double font_scale(const Label *label)
{
    return label->size * (label->bold ? 1.16 : 1);
}

double text_width(const char *text, double size)
{
    double width = 0;
    while (text && *text)
        width += take_character(&text);
    return width * size;
}

double label_width(const Label *label)
{
    return text_width(label->text, font_scale(label));
}

/* The end of as much as fits, which is at least one character. */
static const char *fitting_end(const char *text, double room)
{
    const char *end = text;
    for (const char *next = text; *next; end = next) {
        room -= take_character(&next);
        if (room < -1e-9 && end > text)
            break;
    }
    return end;
}

/* The last place up to `end` at which a line may break, or NULL. A space is preferred if all that follows it
 * fits the next line, so that a hyphenated name stays whole. */
static const char *last_break(const char *text, const char *end, double room)
{
    const char *space = end;
    while (space > text && *space != ' ')
        space--;
    if (space > text && !*fitting_end(space + 1, room))
        return space;
    for (; end > text; end--)
        if (*end == ' ' || strchr("-/_", end[-1]))
            return end;
    return NULL;
}

static const char *trimmed(Arena *arena, const char *text, const char *end)
{
    while (end > text && end[-1] == ' ')
        end--;
    return text_slice(arena, text, (size_t)(end - text));
}

Paragraph paragraph_fit(Arena *arena, Label style, double width, size_t most_lines)
{
    Paragraph paragraph = {.style = style};
    const double scale = font_scale(&style), room = width / scale;
    const char *rest = style.text ? style.text : "";
    while (*(rest += strspn(rest, " ")) && !paragraph.shortened) {
        const char *end = fitting_end(rest, room);
        if (*end && paragraph.lines.count + 1 >= most_lines) {
            end = fitting_end(rest, room - text_width(ellipsis, 1));
            paragraph.shortened = true;
        } else if (*end) {
            const char *gap = last_break(rest, end, room);
            paragraph.splits_word |= !gap;
            end = gap ? gap : end;
        }
        const char *line = trimmed(arena, rest, end);
        if (paragraph.shortened)
            line = text_format(arena, "%s%s", line, ellipsis);
        PUSH(arena, &paragraph.lines, line);
        paragraph.width = fmax(paragraph.width, text_width(line, scale));
        rest = end;
    }
    paragraph.height = (double)paragraph.lines.count * LEADING * style.size;
    return paragraph;
}

void paragraph_draw(Canvas *canvas, const Paragraph *paragraph, Point at)
{
    Label label = paragraph->style;
    label.in_full = paragraph->shortened ? label.text : NULL;
    const double turn = radians(label.angle);
    for (size_t i = 0; i < paragraph->lines.count; i++) {
        const double down = ((double)i + 0.5) * LEADING * label.size - paragraph->height / 2;
        label.text = paragraph->lines.items[i];
        label.at = (Point){at.x + down * sin(turn), at.y + down * cos(turn)};
        canvas_label(canvas, label);
    }
}
