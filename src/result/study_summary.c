#include "result/study_summary.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/netcdf_close.h"
#include "numerics/score.h"

enum { RUN = 1 << 14 };

static fewcast_status average(const fewcast_result *result, const char *variable,
                              fewcast_result_index cell, double *values, fewcast_average *out,
                              fewcast_error *err) {
    fewcast_moments moments = {0};
    uint64_t infinite = 0;
    for (uint64_t first = 0; first < result->episodes; first += RUN) {
        size_t count = fewcast_min(RUN, result->episodes - first);
        fewcast_status status =
            fewcast_result_read(result, variable, cell, first, count, values, err);
        if (status != FEWCAST_OK) return status;
        for (size_t i = 0; i < count; i++) {
            if (isfinite(values[i])) fewcast_moments_add(&moments, values[i]);
            infinite += isinf(values[i]) != 0;
        }
    }
    double count = (double)moments.count;
    *out = (fewcast_average){
        .mean = count > 0 ? moments.mean : NAN,
        .standard_error = count > 1 ? sqrt(moments.squares / (count - 1) / count) : NAN,
        .ci95 = fewcast_moments_ci95(&moments, result->disjoint),
        .finite = moments.count,
        .infinite = infinite,
    };
    return FEWCAST_OK;
}

static size_t cell_count(const fewcast_result *result) {
    return result->bank_count * result->ways.count * result->shots.count;
}

fewcast_status fewcast_study_summary_read(const fewcast_result *result, fewcast_study_summary *out,
                                          fewcast_error *err) {
    *out = (fewcast_study_summary){result, fewcast_paper_study_find(result->study), NULL};
    if (!out->study) return FEWCAST_OK;
    const fewcast_study *study = &out->study->study;
    double *values = fewcast_alloc(RUN, sizeof *values);
    out->averages = fewcast_alloc(cell_count(result), study->measure_count * sizeof *out->averages);
    fewcast_status status = values && out->averages ? FEWCAST_OK : fewcast_out_of_memory(err);
    for (size_t i = 0; status == FEWCAST_OK && i < cell_count(result); i++) {
        size_t curve = i / result->shots.count;
        fewcast_result_index cell = {curve / result->ways.count, curve % result->ways.count,
                                     i % result->shots.count, 0};
        for (size_t m = 0; status == FEWCAST_OK && m < study->measure_count; m++)
            status = average(result, study->measures[m].name, cell, values,
                             &out->averages[i * study->measure_count + m], err);
    }
    free(values);
    return status;
}

fewcast_curves fewcast_study_summary_curves(const fewcast_study_summary *summary, size_t bank,
                                            size_t ways_index) {
    const fewcast_result *result = summary->result;
    size_t measures = summary->study->study.measure_count;
    size_t first = (bank * result->ways.count + ways_index) * result->shots.count * measures;
    return (fewcast_curves){result->ways.values[ways_index], &result->shots, measures,
                            summary->averages + first};
}

/* A variable over the first `rank` of bank, ways and shots. */
static int put(int file, const char *name, const char *long_name, int rank, nc_type type,
               const double *values) {
    static const char *const names[] = {"bank", "ways", "shots"};
    const double missing = NAN;
    int dimensions[3] = {0};
    int id = 0;
    int code = NC_NOERR;
    for (int i = 0; code == NC_NOERR && i < rank; i++)
        code = nc_inq_dimid(file, names[i], &dimensions[i]);
    if (code == NC_NOERR) code = nc_def_var(file, name, type, rank, dimensions, &id);
    if (code == NC_NOERR && type == NC_DOUBLE) code = nc_def_var_fill(file, id, NC_FILL, &missing);
    if (code == NC_NOERR)
        code = nc_put_att_text(file, id, "long_name", strlen(long_name), long_name);
    return code == NC_NOERR ? nc_put_var_double(file, id, values) : code;
}

static int put_averages(int file, const fewcast_study_summary *summary, size_t m, double *values) {
    static const char *const suffixes[] = {"mean", "se", "infinite"};
    static const char *const meanings[] = {"mean of the finite values of",
                                           "standard error of the mean of",
                                           "episodes with an infinite"};
    const fewcast_study *study = &summary->study->study;
    size_t kinds = summary->study->may_be_infinite ? 3 : 2;
    int code = NC_NOERR;
    for (size_t kind = 0; code == NC_NOERR && kind < kinds; kind++) {
        for (size_t i = 0; i < cell_count(summary->result); i++) {
            const fewcast_average *found = &summary->averages[i * study->measure_count + m];
            const double by_kind[] = {found->mean, found->standard_error, (double)found->infinite};
            values[i] = by_kind[kind];
        }
        char name[64];
        char long_name[128];
        (void)snprintf(name, sizeof name, "%s_%s", study->measures[m].name, suffixes[kind]);
        (void)snprintf(long_name, sizeof long_name, "%s %s", meanings[kind],
                       study->measures[m].name);
        code = put(file, name, long_name, 3, kind == 2 ? NC_INT64 : NC_DOUBLE, values);
    }
    return code;
}

static int put_finding(int file, const fewcast_study_summary *summary, size_t f, double *values) {
    const fewcast_result *result = summary->result;
    for (size_t i = 0; i < result->bank_count * result->ways.count; i++) {
        double findings[FEWCAST_FINDINGS];
        fewcast_curves curves =
            fewcast_study_summary_curves(summary, i / result->ways.count, i % result->ways.count);
        summary->study->conclude(&curves, findings);
        values[i] = findings[f];
    }
    const fewcast_measure *finding = &summary->study->findings[f];
    return put(file, finding->name, finding->long_name, 2, NC_DOUBLE, values);
}

static int put_summary(const char *path, const fewcast_study_summary *summary) {
    double *values = fewcast_alloc(cell_count(summary->result), sizeof *values);
    int file = 0;
    int code = values ? nc_open(path, NC_WRITE, &file) : NC_ENOMEM;
    bool open = code == NC_NOERR;
    for (size_t m = 0; code == NC_NOERR && m < summary->study->study.measure_count; m++)
        code = put_averages(file, summary, m, values);
    for (size_t f = 0; code == NC_NOERR && f < FEWCAST_FINDINGS; f++)
        code = put_finding(file, summary, f, values);
    int closed = open ? fewcast_netcdf_close(file) : NC_NOERR;
    free(values);
    return code == NC_NOERR ? closed : code;
}

fewcast_status fewcast_study_summary_store(const char *path, fewcast_error *err) {
    fewcast_result *result = NULL;
    fewcast_study_summary summary = {0};
    fewcast_status status = fewcast_result_open(path, &result, err);
    if (status == FEWCAST_OK) status = fewcast_study_summary_read(result, &summary, err);
    if (status == FEWCAST_OK && summary.study) {
        /* HDF5 does not open a file for writing while it is open for reading. */
        int code = nc_close(result->file);
        result->file = -1;
        if (code == NC_NOERR) code = put_summary(path, &summary);
        if (code == NC_ENOMEM)
            status = fewcast_out_of_memory(err);
        else if (code != NC_NOERR)
            status =
                fewcast_fail(err, FEWCAST_IO_ERROR, "cannot write the study's summary to %s: %s",
                             path, nc_strerror(code));
    }
    free(summary.averages);
    fewcast_result_close(result);
    return status;
}
