#include "study/population.h"

#include <string.h>

#include "kernels/linalg.h"

/* Four sums, so that the additions need not wait for each other. */
static double squared_distance(const float *row, const double *mean, size_t dimensions) {
    double sums[4] = {0};
    size_t j = 0;
    for (; j + 4 <= dimensions; j += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += (row[j + lane] - mean[j + lane]) * (row[j + lane] - mean[j + lane]);
    for (; j < dimensions; j++)
        sums[0] += (row[j] - mean[j]) * (row[j] - mean[j]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double fewcast_population_mean(const fewcast_pool *pool, size_t class_index, double *mean) {
    size_t dimensions = pool->dimensions;
    size_t rows = fewcast_pool_class_size(pool, class_index);
    const float *values = fewcast_pool_row(pool, pool->class_start[class_index]);
    memset(mean, 0, dimensions * sizeof *mean);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < dimensions; j++)
            mean[j] += values[i * dimensions + j];
    for (size_t j = 0; j < dimensions; j++)
        mean[j] /= (double)rows;
    double squares = 0;
    for (size_t i = 0; i < rows; i++)
        squares += squared_distance(values + i * dimensions, mean, dimensions);
    return squares / (double)(rows - 1);
}

float *fewcast_population_products(const fewcast_pool *pool, size_t class_index,
                                   const float *vectors, size_t count, fewcast_arena *arena) {
    size_t rows = fewcast_pool_class_size(pool, class_index);
    float *products = fewcast_arena_take(arena, rows * count, sizeof *products);
    if (products)
        fewcast_sgemm(FEWCAST_A_BT, rows, count, pool->dimensions,
                      fewcast_pool_row(pool, pool->class_start[class_index]), pool->dimensions,
                      vectors, pool->dimensions, products, count);
    return products;
}
