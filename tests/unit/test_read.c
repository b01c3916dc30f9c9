/* The readers, on kinds of file that tests/inputs/tables does not hold, on random tables and on real ones. */
#include "tests/support/test.h"

#include "engine/base/file.h"
#include "engine/base/number.h"
#include "stages/data/read/read.h"
#include "stages/data/read/unpack.h"

#include <libdeflate.h>
#include <string.h>

typedef struct {
    bool ok;
    Dataset data;
    const char *said; /* the notes, or the error */
} Result;

static Result read_path(Arena *arena, const char *path, const ReadOptions *options)
{
    Notes notes = {.arena = arena};
    Error err;
    Result result = {0};
    result.ok = read_dataset(arena, path, "table", options, &notes, &result.data, &err);
    Buffer said = {0};
    for (size_t i = 0; i < notes.list.count; i++)
        buffer_format(&said, "%s\n", notes.list.items[i].text);
    buffer_text(&said, result.ok ? "" : err.message);
    result.said = buffer_finish(&said, arena);
    return result;
}

static const char *saved(Arena *arena, const char *text)
{
    const char *path = path_join(arena, scratch_folder(arena), "table");
    write_text_file(path, text);
    return path;
}

static Result must_succeed(Result result)
{
    if (!result.ok)
        fail_msg("%s", result.said);
    return result;
}

static Result read_text_as_dataset(Arena *arena, const char *text)
{
    return must_succeed(read_path(arena, saved(arena, text), NULL));
}

static void assert_refused(Arena *arena, const char *text, const char *part)
{
    const Result result = read_path(arena, saved(arena, text), NULL);
    assert_false(result.ok);
    assert_contains(result.said, part);
}

#define HEADER "sample,depth,Pinus,Betula,Poaceae,Acer\n"
#define ROWS "A1,10,64,31,0,3\nA2,20,48.5,27,22,0\nA3,30,41,24,14,1\nA4,40,37,33,11,2\n"

TEST(what_surrounds_a_table_is_left_out)
{
    const char *const forms[] = {
        HEADER ",cm,count,count,count,count\n" ROWS,
        HEADER "-,(cm),-,-,-,-\n" ROWS,
        ",,Trees,Trees,Herbs,Trees\n" HEADER ROWS,
        "sample,depth,Trees,,Herbs,\n,,Pinus,Betula,Poaceae,Acer\n" ROWS,
        "Site:,Mock,Core:,1,,\nLat,47.2,,,,\n,,,,,\n" HEADER ROWS ",,,,,\nCounted twice,,,,,\n",
        "# a comment\n\n" HEADER "# another\n" ROWS "* half grains\n",
        "#" HEADER ROWS,
        "sep=,\n" HEADER ROWS,
        HEADER ROWS ",,190.5,115,47,6\n",
        HEADER ROWS "Mean,25,47.6,28.75,11.75,1.5\n",
        "sample,depth,Pinus,Betula,Poaceae,Acer,Grains seen\nA1,10,64,31,0,3,98\nA2,20,48.5,27,22,0,97.5\n"
        "A3,30,41,24,14,1,80\nA4,40,37,33,11,2,83\n",
        "Taxon,A1,A2,A3,A4,Remarks\nDepth (m),0.1,0.2,0.3,0.4,\nTrees,,,,,\nPinus,64,48.5,41,37,halves\n"
        "Betula,31,27,24,33,\nPoaceae,,22,14,11,\nAcer,3,,1,2,\nPollen sum,98,97.5,80,83,\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const Dataset data = read_text_as_dataset(arena, forms[i]).data;
        assert_string_equal(names_join(arena, data.taxa, 9), "Pinus, Betula, Poaceae, Acer");
        assert_string_equal(names_join(arena, data.ids.names, 9), "A1, A2, A3, A4");
        assert_near(dataset_role(&data, ROLE_DEPTH)[2], 30, 0);
        assert_near(data.counted[1], 97.5, 0);
    }
}

TEST(what_is_ambiguous_stops)
{
    assert_refused(arena, "", "no table");
    assert_refused(arena, HEADER, "no rows");
    assert_refused(arena, ROWS, "header is mostly numbers");
    assert_refused(arena, HEADER ROWS "A5,50,1,2,5,3,4\n", "line 6 has 7 fields and the header 6");
    assert_refused(arena, HEADER ROWS "\"A5,x,50,1,2,3,4\n", "line 6: a quotation mark");
    assert_refused(arena, HEADER ROWS ",50,1,2,3,4\n", "line 6 has no sample id");
    assert_refused(arena, HEADER ROWS "A5,50,1,-2,3,4\n", "'taxa: {except: [Betula]}'");
    assert_refused(arena, "sample,age,Pinus,Betula\na,\"1,450\",1,2\nb,\"12,300\",3,4\n", "'decimal'");
    assert_refused(
        arena,
        "sample,Pinus,Betula,Poaceae,Acer,Ulmus\na,20.3,31,0,3,4\nb,15.2,27,122,1,5\nc,12.1,124,14,1,6\n",
        "'Pinus' holds fractions");
    assert_refused(arena, "sample,taxon,count\na,Pinus,3\na,Acer,\nb,Pinus,1\n",
                   "(line 3) has no value for Acer");
    assert_refused(arena, "sample,taxon,count\na,Pinus,3\na,Acer,1\na,Pinus,1\n",
                   "Pinus twice, in lines 2 and 4");
    assert_refused(arena, "sample,depth,taxon,count\na,1,Pinus,3\na,2,Acer,1\n", "another 'depth' in line 3");
    assert_refused(arena, "<!DOCTYPE html>\n<p>Not found", "web page");
}

TEST(a_subtotal_under_any_name_is_pointed_out)
{
    const Result result = read_text_as_dataset(
        arena, "sample,Woody,Pinus,Betula,Poaceae,Acer\na,95,64,31,0,3\nb,75,48,27,22,0\n"
               "c,65,41,24,14,1\nd,70,37,33,11,2\n");
    assert_contains(result.said, "'Woody' looks like the sum of the columns from 'Pinus' to 'Betula'");
}

TEST(ids_stay_as_written_and_row_numbers_stay_in_their_file)
{
    const Dataset named = read_text_as_dataset(arena, "sample,Pinus,Acer\n007,1,2\n1.10,3,4\n1.1,5,6\n").data;
    assert_string_equal(names_join(arena, named.ids.names, 9), "007, 1.10, 1.1");
    assert_true(hash_is_none(named.ids.numbered_in));

    const char *path = saved(arena, "Pinus,Acer\n1,2\n3,4\n");
    const Dataset first = must_succeed(read_path(arena, path, NULL)).data;
    const Dataset other = read_text_as_dataset(arena, "Pinus,Acer\n1,2\n3,5\n").data;
    assert_false(hash_is_none(first.ids.numbered_in));
    assert_false(hash_equal(first.ids.numbered_in, other.ids.numbered_in));
    ReadOptions options = READ_DEFAULTS;
    options.id = names_from(WORDS("row"));
    assert_true(hash_is_none(must_succeed(read_path(arena, path, &options)).data.ids.numbered_in));
}

TEST(measurements_are_not_taken_for_taxa)
{
    const char *const forms[] = {
        "site,lat,lon,Tcold,Twarm\na,1,2,-3.2,14.1\nb,2,3,1.2,15.3\n",
        "site,lat,lon,July,Wetness\na,1,2,13.2,0.4\nb,2,3,11.2,0.3\n",
        "site,lat,lon,pH,MTCO\na,1,2,7,-\nb,2,3,6,3\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const Dataset data = read_text_as_dataset(arena, forms[i]).data;
        assert_int_equal(data.taxa.count, 0);
        assert_int_equal(data.columns.columns.count, 4);
        assert_non_null(data.columns.columns.items[3].numbers);
    }
}

TEST(a_plain_table_keeps_its_text)
{
    const char *path =
        saved(arena, "Title\n,code,\"to, or\",weight\nAbies,007,\"a \"\"b\"\"\nc\",1.50\nAcer,8,,NA\n");
    Table table;
    Error err;
    assert_ok(read_table(arena, path, "table", NULL, NULL, &table, &err), err);
    assert_int_equal(table.rows, 2);
    assert_string_equal(text_at(arena, &table, "", 1), "Acer");
    assert_string_equal(text_at(arena, &table, "code", 0), "007");
    assert_string_equal(text_at(arena, &table, "to, or", 0), "a \"b\"\nc");
    assert_near(numbers_of(&table, "weight")[1], NAN, 0);
    assert_ok(read_text_table(arena, path, "table", NULL, NULL, &table, &err), err);
    assert_string_equal(text_at(arena, &table, "weight", 0), "1.50");
}

TEST(lists_within_cells_do_not_set_the_separator)
{
    Table table;
    Error err;
    assert_ok(read_table(arena, saved(arena, "taxon,types\nAbies,a;b;c\nAcer,b;c;d\n"), "table", NULL, NULL,
                         &table, &err),
              err);
    assert_string_equal(text_at(arena, &table, "types", 1), "b;c;d");
}

TEST(compressed_files_are_known_by_content_and_limited)
{
    const char *const names[] = {"clean.csv.gz", "clean.csv.bz2", "clean.csv.xz", "clean.zip"};
    const Dataset plain = must_succeed(read_path(arena, "tests/inputs/tables/clean.csv", NULL)).data;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Bytes packed, unpacked;
        Error err;
        const char *copy = path_join(arena, scratch_folder(arena), "misnamed.xlsx");
        assert_ok(
            file_read(arena, path_join(arena, "tests/inputs/tables", names[i]), SIZE_MAX, &packed, &err),
            err);
        assert_ok(file_write(copy, packed, &err), err);
        const Dataset data = must_succeed(read_path(arena, copy, NULL)).data;
        assert_memory_equal(data.values.values, plain.values.values, 64 * sizeof(double));
        assert_ok(file_write(copy, (Bytes){packed.data, packed.size / 2}, &err), err);
        assert_contains(read_path(arena, copy, NULL).said, "damaged or cut short");
        if (is_zip(packed))
            continue;
        assert_false(unpack_bytes(arena, packed, 100, &unpacked, &err));
        assert_contains(err.message, "the limit");
    }
}

TEST(an_old_workbook_may_be_compressed)
{
    const char *path = "tests/inputs/tables/excel_97.xls", *copy = saved(arena, "");
    Bytes book;
    Error err;
    assert_ok(file_read(arena, path, SIZE_MAX, &book, &err), err);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    char *packed = NEW(arena, char, book.size);
    const size_t size = libdeflate_gzip_compress(compressor, book.data, book.size, packed, book.size);
    libdeflate_free_compressor(compressor);
    assert_ok(file_write(copy, (Bytes){packed, size}, &err), err);
    assert_memory_equal(must_succeed(read_path(arena, copy, NULL)).data.values.values,
                        must_succeed(read_path(arena, path, NULL)).data.values.values, 64 * sizeof(double));
}

/* Zeros are passed over many bytes at a time, so one is tried at many distances along its row. */
TEST(a_zero_with_a_point_is_subject_to_the_settings_wherever_it_stands)
{
    ReadOptions commas = READ_DEFAULTS, marked = READ_DEFAULTS;
    commas.format.decimal = DECIMAL_COMMA;
    marked.marks.keys = (const char *[]){"0.0"};
    marked.marks.items = (double[]){0.5};
    marked.marks.count = 1;
    for (int digits = 1; digits < 70; digits++) {
        const char *path =
            saved(arena,
                  text_format(arena, HEADER "A1,10,6,3,1,3\nA2,20,4,7,2,1\nA3,30,%0*d,0.0,9,9\n", digits, 7));
        assert_contains(read_path(arena, path, &commas).said, "'0.0'");
        const Dataset data = must_succeed(read_path(arena, path, &marked)).data;
        assert_near(matrix_row(&data.values, 2)[1], 0.5, 0);
    }
}

/* One of the many ways to save a table. */
typedef struct {
    Layout layout;
    char separator;
    bool comma, quoted, padded, blanks, titled;
    const char *line_end;
} Style;

static void put(Buffer *out, const Style *style, const char *text, bool last)
{
    const bool quote = style->quoted || strchr(text, style->separator) || strpbrk(text, "\"\n");
    buffer_text(out, quote ? "\"" : style->padded ? " " : "");
    for (; *text; text++)
        buffer_format(out, "%s%c", *text == '"' ? "\"" : "", *text);
    buffer_text(out, quote ? "\"" : "");
    if (last)
        buffer_text(out, style->line_end);
    else
        buffer_char(out, style->separator);
}

static const char *spelt(Arena *arena, const Style *style, double value)
{
    char *text = text_copy(arena, value != 0      ? number_text(arena, value)
                                  : style->blanks ? ""
                                  : style->titled ? "0.0"
                                                  : "0");
    if (style->comma && strchr(text, '.'))
        *strchr(text, '.') = ',';
    return text;
}

static const char *written(Arena *arena, const Dataset *data, const Style *style)
{
    Buffer out = {0};
    const size_t rows = data->values.rows, columns = data->values.columns;
    const bool turned = style->layout == LAYOUT_TRANSPOSED;
    if (style->titled)
        buffer_format(&out, "Counts%s%s", style->line_end, style->line_end);
    for (size_t line = 0; style->layout != LAYOUT_LONG && line <= (turned ? columns : rows); line++)
        for (size_t cell = 0, last = turned ? rows : columns; cell <= last; cell++) {
            const size_t row = turned ? cell : line, column = turned ? line : cell;
            put(&out, style,
                row && column ? spelt(arena, style, matrix_row(&data->values, row - 1)[column - 1])
                : row         ? data->ids.names.items[row - 1]
                : column      ? data->taxa.items[column - 1]
                              : "sample",
                cell == last);
        }
    for (size_t i = 0; style->layout == LAYOUT_LONG && i <= rows * columns; i++) {
        put(&out, style, i ? data->ids.names.items[(i - 1) / columns] : "sample", false);
        put(&out, style, i ? data->taxa.items[(i - 1) % columns] : "taxon", false);
        put(&out, style, i ? spelt(arena, style, data->values.values[i - 1]) : "count", true);
    }
    return buffer_finish(&out, arena);
}

static Dataset random_counts(Arena *arena, Rng *rng, size_t rows, size_t columns)
{
    static const char *const endings[] = {"",       " undiff.", ", large",      "; small",
                                          " \"b\"", " é",       "\nsecond line"};
    const char **ids = NEW(arena, const char *, rows), **taxa = NEW(arena, const char *, columns);
    const Dataset data = {
        .ids.names = {ids, rows}, .taxa = {taxa, columns}, .values = matrix_zeroed(arena, rows, columns)};
    for (size_t row = 0; row < rows; row++)
        ids[row] = text_format(arena, "%03zu", row);
    for (size_t i = 0; i < columns; i++)
        taxa[i] = text_format(arena, "Pinus %zu%s", i,
                              endings[rng_below(rng, 3) ? 0 : rng_below(rng, COUNT_OF(endings))]);
    for (size_t i = 0; i < rows * columns; i++)
        data.values.values[i] =
            i % columns == 0 || rng_below(rng, 3) == 0 ? (double)(1 + rng_below(rng, 9999)) / 2 : 0;
    return data;
}

TEST(any_way_of_saving_a_table_gives_it_back)
{
    const char *path = path_join(arena, scratch_folder(arena), "table");
    for (uint64_t seed = 0; seed < 600; seed++) {
        Rng rng = rng_seeded(seed);
        const Dataset data =
            random_counts(arena, &rng, 5 + rng_below(&rng, 12), 4 + rng_below(&rng, seed % 4 ? 12 : 200));
        const uint64_t bits = rng_next(&rng);
        Style style = {(Layout)(seed % 3), SEPARATORS[seed / 3 % 5], bits & 1, bits & 2, bits & 4, bits & 8,
                       bits & 16,          bits & 32 ? "\r\n" : "\n"};
        style.blanks &= style.separator != ' ' || style.quoted;
        const char *text = written(arena, &data, &style);
        write_text_file(path, text);
        const Result result = read_path(arena, path, NULL);
        const Dataset *back = &result.data;
        if (!result.ok ||
            !text_equal(names_join(arena, back->taxa, 999), names_join(arena, data.taxa, 999)) ||
            !text_equal(names_join(arena, back->ids.names, 999), names_join(arena, data.ids.names, 999)))
            fail_msg("seed %zu: %s\n%.400s", (size_t)seed, result.said, text);
        assert_memory_equal(back->values.values, data.values.values,
                            data.values.rows * data.values.columns * sizeof(double));
    }
}

typedef struct {
    Arena *arena;
    const char *path;
    Result result;
} Job;

static void read_job(void *context)
{
    Job *job = context;
    job->result = read_path(job->arena, job->path, NULL);
}

TEST(threads_share_a_large_table)
{
    Rng rng = rng_seeded(1);
    const Dataset data = random_counts(arena, &rng, 2000, 300);
    Job job = {arena, saved(arena, written(arena, &data, &(Style){.separator = ',', .line_end = "\n"})), {0}};
    run_in_pool(4, read_job, &job);
    assert_memory_equal(must_succeed(job.result).data.values.values, data.values.values,
                        sizeof(double) * 2000 * 300);
}

TEST(published_tables_need_no_settings)
{
    static const struct {
        const char *file;
        size_t samples, taxa;
        Units units;
    } tables[] = {
        {"africa/OlsenVeg.csv", 1125, 119, UNITS_PERCENT},
        {"biomization/pollen_data.csv", 19, 70, UNITS_PERCENT},
        {"oak/oak_H11.csv", 283, 0, UNITS_OTHER},
        {"rioja/swap.csv", 167, 277, UNITS_PERCENT},
        {"rioja/ik_train.csv", 61, 22, UNITS_PERCENT},
        {"rioja/rlgh.csv", 20, 41, UNITS_PERCENT},
        {"smpds/smpds_195.csv.gz", 6458, 195, UNITS_PROPORTION},
        {"smpds/smpds_sites.csv", 6458, 0, UNITS_OTHER},
        {"smpds/smpds_raw_long.csv.gz", 6458, 1555, UNITS_COUNTS},
        {"smpds/fossil_counts_long.csv", 1023, 296, UNITS_COUNTS},
        {"smpds/fossil_xinias.csv", 91, 94, UNITS_COUNTS},
        {"smpds/published/Holocene.csv", 512, 195, UNITS_PROPORTION},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const Dataset data =
            must_succeed(read_path(arena, shared_path(arena, path_join(arena, "data", tables[i].file)), NULL))
                .data;
        assert_int_equal(data.values.rows, tables[i].samples);
        assert_int_equal(data.taxa.count, tables[i].taxa);
        assert_int_equal(data.units, tables[i].units);
    }
}

TEST(an_r_table_reads_as_its_csv_does)
{
    ReadOptions options = READ_DEFAULTS;
    options.format.objects = (Names){(const char *const[]){"SWAP/spec"}, 1};
    const Dataset from_r =
        must_succeed(read_path(arena, shared_path(arena, "data/rioja/SWAP.rda"), &options)).data;
    const Dataset from_csv =
        must_succeed(read_path(arena, shared_path(arena, "data/rioja/swap.csv"), NULL)).data;
    assert_string_equal(names_join(arena, from_r.ids.names, 999), names_join(arena, from_csv.ids.names, 999));
    assert_string_equal(names_join(arena, from_r.taxa, 999), names_join(arena, from_csv.taxa, 999));
    for (size_t i = 0; i < from_csv.values.rows * from_csv.values.columns; i++)
        assert_near(from_r.values.values[i], from_csv.values.values[i], 1e-13);
}

static Hash stored_hash(const Dataset *data)
{
    Writer to = {0};
    dataset_kind.save(data, &to);
    return writer_hash(&to);
}

static Hash taxa_hash(Arena *arena, const Dataset *data)
{
    Writer to = {0};
    const Table taxa = dataset_kind.make_digest(arena, data);
    table_save(&taxa, &to);
    return writer_hash(&to);
}

TEST(a_table_that_stays_packed_is_stored_as_its_matrix_is)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        Rng rng = rng_seeded(seed);
        const Dataset data = random_counts(arena, &rng, 20 + rng_below(&rng, 600), 40 + rng_below(&rng, 160));
        for (size_t row = 0; row < data.values.rows; row++) {
            const double sum = matrix_row_sum(&data.values, row);
            for (double *value = matrix_row(&data.values, row); value < matrix_row(&data.values, row + 1);
                 value++)
                *value = seed % 3 == 0 ? 100 * *value / sum : row % 2 ? ceil(*value) : *value;
        }
        const char *path = saved(arena, written(arena, &data, &(Style){.separator = ',', .line_end = "\n"}));
        ReadOptions options = READ_DEFAULTS;
        options.only_to_store = true;
        const Dataset packed = must_succeed(read_path(arena, path, &options)).data,
                      whole = must_succeed(read_path(arena, path, NULL)).data;
        assert_true(packed.packed && !whole.packed);
        assert_true(hash_equal(stored_hash(&packed), stored_hash(&whole)));
        assert_true(hash_equal(taxa_hash(arena, &packed), taxa_hash(arena, &whole)));
    }
}

TEST(numbers_far_down_an_r_table_are_kept_in_every_layout)
{
    for (const char *const *name = WORDS("wide", "totalled", "long", "turned"); *name; name++) {
        ReadOptions options = READ_DEFAULTS;
        options.format.objects = (Names){name, 1};
        const Result from_r = must_succeed(read_path(arena, "tests/inputs/r/tall.rds", &options)),
                     from_csv = must_succeed(
                         read_path(arena, text_format(arena, "tests/inputs/r/tall_%s.csv.xz", *name), NULL));
        assert_true(from_r.data.values.rows * from_r.data.values.columns >= 600);
        assert_true(hash_equal(stored_hash(&from_r.data), stored_hash(&from_csv.data)));
        if (text_equal(*name, "wide"))
            assert_contains(from_r.said, "Read -9999 under 'MAT' as missing, in sample '1500'");
        if (text_equal(*name, "totalled"))
            assert_contains(from_r.said, "equals the column sums");
    }
}

static const Dataset *stored(Arena *arena, const Dataset *data)
{
    Writer to = {0};
    dataset_kind.save(data, &to);
    Reader from = reader_open(arena, buffer_bytes(&to.bytes));
    const Dataset *loaded = dataset_kind.load(&from);
    writer_free(&to);
    return loaded;
}

TEST(places_remember_their_lines_and_taxa_do_not)
{
    const Dataset places = read_text_as_dataset(arena, "# oaks\nlon,lat\n1.5,50\n\n2.5,51\n3.5,52\n").data;
    const Dataset last = dataset_take(arena, &places, (Rows){(const uint32_t[]){2, 0}, 2});
    assert_string_equal(dataset_sample_text(arena, stored(arena, &last), 0), "line 6");
    assert_string_equal(dataset_sample_text(arena, stored(arena, &last), 1), "line 3");
    const Dataset named = read_text_as_dataset(arena, "id,lon,lat\nA,1.5,50\nB,2.5,51\n").data;
    assert_string_equal(dataset_sample_text(arena, stored(arena, &named), 1), "sample 'B' (line 3)");
    const Dataset counts = read_text_as_dataset(arena, HEADER ROWS).data;
    assert_string_equal(dataset_sample_text(arena, stored(arena, &counts), 1), "sample 'A2'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(what_surrounds_a_table_is_left_out),
        CASE(what_is_ambiguous_stops),
        CASE(a_subtotal_under_any_name_is_pointed_out),
        CASE(ids_stay_as_written_and_row_numbers_stay_in_their_file),
        CASE(places_remember_their_lines_and_taxa_do_not),
        CASE(measurements_are_not_taken_for_taxa),
        CASE(a_plain_table_keeps_its_text),
        CASE(lists_within_cells_do_not_set_the_separator),
        CASE(compressed_files_are_known_by_content_and_limited),
        CASE(an_old_workbook_may_be_compressed),
        CASE(a_zero_with_a_point_is_subject_to_the_settings_wherever_it_stands),
        CASE(any_way_of_saving_a_table_gives_it_back),
        CASE(threads_share_a_large_table),
        CASE(published_tables_need_no_settings),
        CASE(an_r_table_reads_as_its_csv_does),
        CASE(a_table_that_stays_packed_is_stored_as_its_matrix_is),
        CASE(numbers_far_down_an_r_table_are_kept_in_every_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
