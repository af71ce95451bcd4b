/* The formats. A new one is a file here and a row in formats.c. */
#ifndef FEWCAST_IO_FORMATS_FORMATS_H
#define FEWCAST_IO_FORMATS_FORMATS_H

#include "io/container/zip.h"
#include "io/reader.h"

/* Recognises the reader's input by its first bytes, and reads it. */
fewcast_status fewcast_read_any_format(fewcast_reader *reader);
/* Refuses an input that is not text, saying what it is where that is known. */
fewcast_status fewcast_require_text(const fewcast_input *input, fewcast_error *err);

/* Each describes the input's contents in `root`, which starts as FEWCAST_NODE_NONE. */
fewcast_status fewcast_parse_npy(fewcast_reader *reader, fewcast_node *root);
fewcast_status fewcast_parse_zip(fewcast_reader *reader, fewcast_node *root);
fewcast_status fewcast_parse_pickle(fewcast_reader *reader, fewcast_node *root);
fewcast_status fewcast_parse_older_torch(fewcast_reader *reader, fewcast_node *root);
fewcast_status fewcast_parse_safetensors(fewcast_reader *reader, fewcast_node *root);
fewcast_status fewcast_parse_hdf5(fewcast_reader *reader, fewcast_node *root);
fewcast_status fewcast_parse_netcdf(fewcast_reader *reader, fewcast_node *root);

/* Text is gathered as it is read. */
bool fewcast_is_json(const fewcast_reader *reader);
fewcast_status fewcast_read_json(fewcast_reader *reader);
fewcast_status fewcast_read_csv(fewcast_reader *reader);

/* An .npy file, alone or in an archive. */
fewcast_status fewcast_parse_npy_blob(fewcast_reader *reader, fewcast_blob blob, fewcast_node *out);
/* `pickle` is the member data.pkl. */
fewcast_status fewcast_parse_torch_archive(fewcast_reader *reader, fewcast_zip_member *members,
                                           size_t count, fewcast_zip_member *pickle,
                                           fewcast_node *root);
/* The pickle at `offset` of `bytes`. */
fewcast_status fewcast_parse_pickle_at(fewcast_reader *reader, const fewcast_bytes *bytes,
                                       uint64_t offset, fewcast_node *out);

#endif
