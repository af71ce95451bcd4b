/* The commands that write a bank: convert and synth. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/console.h"
#include "io/atomic_file.h"
#include "io/bank_file.h"
#include "io/bounds.h"
#include "io/load.h"
#include "io/names.h"

/* Before any long work. */
static fewcast_status check_output(const fewcast_config *options, fewcast_error *err) {
    const char *path = options->output;
    const char *extension = strrchr(path, '.');
    if (extension &&
        fewcast_name_in(extension, "csv tsv txt json jsonl npy pt pth pkl safetensors parquet"))
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "a bank is written as .nc or .npz, not as %s",
                            extension);
    fewcast_atomic_file file = {0};
    fewcast_status status = fewcast_atomic_begin(path, false, &file, err);
    fewcast_atomic_clear(&file);
    if (status != FEWCAST_OK || options->force || access(path, F_OK) != 0) return status;
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "%s exists; give another --output, or --force to replace it", path);
}

/* Frees the bank. */
static fewcast_status write_bank(const fewcast_config *options, fewcast_bank *bank,
                                 const char *source, fewcast_error *err) {
    fewcast_status status = fewcast_bank_write(bank, source, options->output, err);
    if (status == FEWCAST_OK && !options->quiet)
        fewcast_print_note("wrote %s: %zu rows, %zu dimensions, %zu classes", options->output,
                           bank->rows, bank->dimensions, bank->classes);
    fewcast_bank_free(bank);
    return status;
}

fewcast_status fewcast_command_convert(fewcast_config *options, fewcast_error *err) {
    const fewcast_bank_spec *spec = &options->job.banks[0];
    fewcast_warnings warnings = {0};
    fewcast_bank *bank = NULL;
    fewcast_status status = check_output(options, err);
    if (status == FEWCAST_OK) status = fewcast_load_bank(spec, &warnings, &bank, err);
    fewcast_print_warnings(&warnings);
    return status == FEWCAST_OK ? write_bank(options, bank, spec->path, err) : status;
}

fewcast_status fewcast_command_synth(fewcast_config *options, fewcast_error *err) {
    const fewcast_synth *synth = &options->synth;
    /* The means take as much as two more rows of each class. */
    double values = (double)synth->classes * ((double)synth->rows + 2) * synth->dimensions;
    fewcast_bank *bank = NULL;
    fewcast_status status = check_output(options, err);
    if (status == FEWCAST_OK)
        status = fewcast_check_memory(values * sizeof(float), "the bank", err);
    if (status == FEWCAST_OK) status = fewcast_synth_bank(synth, options->job.seed, &bank, err);
    if (status != FEWCAST_OK) return status;
    char source[256];
    (void)snprintf(source, sizeof source,
                   "fewcast synth --classes %u --rows %u --dimensions %u --separation %.15g "
                   "--spread %.15g --decay %.15g --seed %" PRIu64,
                   synth->classes, synth->rows, synth->dimensions, synth->separation, synth->spread,
                   synth->decay, options->job.seed);
    return write_bank(options, bank, source, err);
}
