/* BLACS and ScaLAPACK ship no C header. Trailing lengths belong to the character arguments. */
#ifndef FEWCAST_MPI_JOINT_SCALAPACK_H
#define FEWCAST_MPI_JOINT_SCALAPACK_H

#include <mpi.h>
#include <stddef.h>

int Csys2blacs_handle(MPI_Comm ranks);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_gridexit(int context);

void descinit_(int *descriptor, const int *rows, const int *columns, const int *row_block,
               const int *column_block, const int *first_row, const int *first_column,
               const int *context, const int *stride, int *info);
void pdsyevd_(const char *job, const char *triangle, const int *order, double *a, const int *a_row,
              const int *a_column, const int *a_descriptor, double *values, double *z,
              const int *z_row, const int *z_column, const int *z_descriptor, double *work,
              const int *work_size, int *indices, const int *index_size, int *info, size_t, size_t);

#endif
