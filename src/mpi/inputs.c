#include "mpi/inputs.h"

#include <stdlib.h>

#include "base/memory.h"
#include "estimate/calibration.h"
#include "mpi/session.h"
#include "sweep/worker.h"

fewcast_status fewcast_inputs_init(fewcast_inputs *inputs, const fewcast_job *job,
                                   fewcast_error *err) {
    *inputs = (fewcast_inputs){.job = job};
    inputs->banks = fewcast_alloc(job->bank_count, sizeof *inputs->banks);
    inputs->sources = fewcast_alloc(job->bank_count, sizeof *inputs->sources);
    inputs->gram_memory = fewcast_alloc(job->bank_count, sizeof *inputs->gram_memory);
    if (inputs->banks && inputs->sources && inputs->gram_memory) return FEWCAST_OK;
    return fewcast_out_of_memory(err);
}

void fewcast_inputs_clear(fewcast_inputs *inputs) {
    for (size_t b = 0; inputs->banks && b < inputs->job->bank_count; b++)
        fewcast_loaded_clear(&inputs->banks[b]);
    if (!inputs->node_has_start) free(inputs->catalogue.start);
    if (!inputs->node_has_entries) free(inputs->catalogue.entries);
    fewcast_host_free(inputs->node);
    free(inputs->banks);
    free(inputs->sources);
    free(inputs->gram_memory);
    *inputs = (fewcast_inputs){0};
}

fewcast_status fewcast_inputs_plan(fewcast_inputs *inputs, fewcast_warnings *warnings,
                                   fewcast_plan **out, fewcast_error *err) {
    const fewcast_job *job = inputs->job;
    for (size_t b = 0; b < job->bank_count; b++)
        inputs->sources[b] = (fewcast_source){inputs->banks[b].pool, inputs->banks[b].calibration};
    return fewcast_plan_create(job, inputs->sources, job->catalogue ? &inputs->catalogue : NULL,
                               warnings, out, err);
}

/* Gives the other ranks the `bytes` that rank 0 has packed. */
static fewcast_status send_packed(fewcast_text *bytes, fewcast_error *err) {
    fewcast_broadcast(&bytes->length, sizeof bytes->length);
    if (fewcast_mpi_rank() != 0) {
        bytes->data = fewcast_alloc(bytes->length, 1);
        bytes->failed = !bytes->data;
    }
    fewcast_status status =
        fewcast_mpi_agree(bytes->failed ? fewcast_out_of_memory(err) : FEWCAST_OK, err);
    if (status == FEWCAST_OK) fewcast_broadcast(bytes->data, bytes->length);
    return status;
}

static fewcast_status spread_pool(fewcast_host *node, fewcast_pool **pool,
                                  fewcast_warnings *warnings, fewcast_error *err) {
    bool root = fewcast_mpi_rank() == 0;
    fewcast_text bytes = {0};
    if (root) fewcast_pool_pack(*pool, &bytes);
    fewcast_status status = send_packed(&bytes, err);
    if (status == FEWCAST_OK && !root) status = fewcast_pool_unpack(bytes.data, pool, err);
    fewcast_text_free(&bytes);
    status = fewcast_mpi_agree(status, err);
    if (status != FEWCAST_OK) return status;

    void *values = (*pool)->values;
    size_t size = (*pool)->rows * (*pool)->dimensions * sizeof(float);
    status = fewcast_host_spread(node, &values, size, warnings, err);
    if (status != FEWCAST_OK) return status;
    (*pool)->values = values;
    (*pool)->owns_values = false;
    return FEWCAST_OK;
}

static fewcast_status spread_calibration(fewcast_calibration **calibration, fewcast_error *err) {
    fewcast_text bytes = {0};
    if (*calibration) fewcast_calibration_pack(*calibration, &bytes);
    fewcast_status status = send_packed(&bytes, err);
    if (status == FEWCAST_OK && !*calibration && bytes.length > 0)
        status = fewcast_calibration_unpack(bytes.data, calibration, err);
    fewcast_text_free(&bytes);
    return fewcast_mpi_agree(status, err);
}

static fewcast_status spread_catalogue(fewcast_inputs *inputs, fewcast_warnings *warnings,
                                       fewcast_error *err) {
    fewcast_catalogue *catalogue = &inputs->catalogue;
    fewcast_broadcast(&catalogue->episodes, sizeof catalogue->episodes);
    void *data = catalogue->start;
    size_t bytes = (catalogue->episodes + 1) * sizeof *catalogue->start;
    fewcast_status status = fewcast_host_spread(inputs->node, &data, bytes, warnings, err);
    if (status != FEWCAST_OK) return status;
    catalogue->start = data;
    inputs->node_has_start = true;

    data = catalogue->entries;
    bytes = catalogue->start[catalogue->episodes] * sizeof *catalogue->entries;
    status = fewcast_host_spread(inputs->node, &data, bytes, warnings, err);
    if (status != FEWCAST_OK) return status;
    catalogue->entries = data;
    inputs->node_has_entries = true;
    return FEWCAST_OK;
}

fewcast_status fewcast_inputs_spread(fewcast_inputs *inputs, fewcast_warnings *warnings,
                                     fewcast_error *err) {
    const fewcast_job *job = inputs->job;
    fewcast_status status = fewcast_host_create(2 * job->bank_count + 2, &inputs->node, err);
    for (size_t b = 0; b < job->bank_count && status == FEWCAST_OK; b++) {
        status = spread_pool(inputs->node, &inputs->banks[b].pool, warnings, err);
        if (status == FEWCAST_OK) status = spread_calibration(&inputs->banks[b].calibration, err);
    }
    if (status == FEWCAST_OK && job->catalogue) status = spread_catalogue(inputs, warnings, err);
    return status;
}

void fewcast_inputs_share_gram(fewcast_inputs *inputs, const fewcast_plan *plan,
                               fewcast_warnings *warnings) {
    for (size_t b = 0; b < inputs->job->bank_count; b++) {
        if (plan->banks[b].gram_bytes == 0) continue;
        void *memory = fewcast_host_share(inputs->node, plan->banks[b].gram_bytes, warnings);
        if (memory && fewcast_host_leads(inputs->node))
            fewcast_gram_memory_init(inputs->banks[b].pool, memory);
        inputs->gram_memory[b] = memory;
    }
    /* Nobody starts before the memory is ready. */
    (void)fewcast_mpi_agree(FEWCAST_OK, NULL);
}
