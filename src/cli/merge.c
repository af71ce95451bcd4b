/* fewcast merge */
#include "result/merge.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/run_job.h"
#include "result/result_file.h"

fewcast_status fewcast_command_merge(fewcast_options *options, fewcast_error *err) {
    fewcast_result_files_prepare();
    fewcast_warnings warnings = {0};
    fewcast_status status =
        fewcast_merge((const char *const *)options->operands, options->operand_count,
                      options->output, options->force, &warnings, err);
    fewcast_print_warnings(&warnings);
    return status == FEWCAST_OK ? fewcast_print_mape_table(options->output, err) : status;
}
