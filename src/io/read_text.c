#include <inttypes.h>
#include <string.h>

#include "io/formats/formats.h"
#include "io/read.h"
#include "io/text/encoding.h"

static fewcast_status append_lines(fewcast_line_reader *lines, fewcast_text *out,
                                   fewcast_error *err) {
    fewcast_text_append(out, "", 0);
    for (;;) {
        char *line = NULL;
        size_t length = 0;
        fewcast_status status = fewcast_lines_next(lines, &line, &length, err);
        if (status != FEWCAST_OK) return status;
        if (!line) return out->failed ? fewcast_out_of_memory(err) : FEWCAST_OK;
        if (strlen(line) < length)
            return fewcast_refuse(err, "line %" PRIu64 " holds a NUL character", lines->number);
        if (out->length + length > FEWCAST_LONGEST_TEXT)
            return fewcast_refuse(err, "the text is longer than the limit of %d MiB",
                                  FEWCAST_LONGEST_TEXT >> 20);
        (void)fewcast_append_as_utf8(out, line, length);
        fewcast_text_append(out, "\n", 1);
    }
}

fewcast_status fewcast_read_text(const char *path, fewcast_text *out, fewcast_error *err) {
    fewcast_reader reader = {.err = err};
    fewcast_line_reader lines = {0};
    fewcast_status status = fewcast_format_open_text(&reader, path);
    if (status == FEWCAST_OK) status = fewcast_lines_open(&lines, &reader.input, err);
    if (status == FEWCAST_OK) status = append_lines(&lines, out, err);
    fewcast_lines_close(&lines);
    fewcast_reader_close(&reader);
    if (status == FEWCAST_OK) return status;
    fewcast_text_free(out);
    fewcast_error_prefix(err, "%s", fewcast_input_name(path));
    return status;
}
