/* The ranks' shares of a text file. */
#include "io/read/shares.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every rank writes its own copy. Line i holds the number i, in a field that widens from 8 to 12 characters. */
static FILE *write_lines(int64_t lines, int blank_lines) {
    FILE *file = tmpfile();
    assert_non_null(file);
    for (int line = 0; line < blank_lines; line++)
        fputs(" \r\n", file);
    for (int line = 0; line < lines; line++)
        fprintf(file, "%*d\n", 8 + (int)(5 * (int64_t)line / lines), line);
    assert_int_equal(fflush(file), 0);
    return file;
}

/* Checks that the ranks get every line once and in order, and returns how many this one got. */
static int64_t count_own_lines(Job *job, int64_t lines, int blank_lines) {
    FILE *file = write_lines(lines, blank_lines);
    const int64_t bytes = ftell(file);
    Span own;
    assert_ok(job, shares_by_lines(job, (Span){fileno(file), NULL, bytes, 0, bytes, true}, &own));
    char *buffer = malloc(SPAN_BUFFER);
    assert_non_null(buffer);
    int64_t count = 0;
    int64_t first = 0;
    for (Slice text; span_take_lines(&own, buffer, &text) == SPAN_LINES;) {
        for (const char *line = text.begin; line < text.end; line = strchr(line, '\n') + 1) {
            if (line[1] == '\r')
                continue;
            const int64_t number = strtoll(line, NULL, 10);
            first = count == 0 ? number : first;
            assert_int_equal(number, first + count++);
        }
    }
    free(buffer);
    assert_int_equal(fclose(file), 0);
    const int64_t before = job_sum_before(job, count);
    assert_int_equal(job_sum(job, count), lines);
    assert_true(count == 0 || first == before);
    return count;
}

static void short_texts_lose_no_line(void **state) {
    for (int64_t lines = 0; lines < 12; lines++)
        assert_in_range(count_own_lines(*state, lines, (int)(lines % 3)), 0, lines);
}

/* Under equal shares of the bytes, the first of four ranks would get a fifth too many, or with the blank lines a
 * quarter too few. */
static void lines_of_growing_length_are_shared_evenly(void **state) {
    enum { LINES = 60000 };
    Job *job = *state;
    const int64_t even = LINES / job->ranks;
    assert_in_range(count_own_lines(job, LINES, 0), even - even / 20, even + even / 20);
    assert_in_range(count_own_lines(job, LINES, LINES / 2), even - even / 8, even + even / 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(short_texts_lose_no_line),
                                       cmocka_unit_test(lines_of_growing_length_are_shared_evenly)};
    return harness_run(tests, COUNT_OF(tests));
}
