/* The operations that AVX2 and AVX-512 share. */
#ifndef FEWCAST_KERNELS_X86_H
#define FEWCAST_KERNELS_X86_H

#include <immintrin.h>
#include <stddef.h>

enum { SQUARE = 8 };

/* Transposes the SQUARE values from `column` on of each of SQUARE rows. */
static inline void transpose_square(const float *const *from, size_t column, float *to,
                                    size_t to_stride) {
    for (size_t half = 0; half < 8; half += 4) {
        __m256 rows[4];
        for (size_t i = 0; i < 4; i++)
            rows[i] = _mm256_set_m128(_mm_loadu_ps(from[i + 4] + column + half),
                                      _mm_loadu_ps(from[i] + column + half));
        __m256 low_01 = _mm256_unpacklo_ps(rows[0], rows[1]);
        __m256 low_23 = _mm256_unpacklo_ps(rows[2], rows[3]);
        __m256 high_01 = _mm256_unpackhi_ps(rows[0], rows[1]);
        __m256 high_23 = _mm256_unpackhi_ps(rows[2], rows[3]);
        float *out = to + half * to_stride;
        _mm256_storeu_ps(out, _mm256_shuffle_ps(low_01, low_23, 0x44));
        _mm256_storeu_ps(out + to_stride, _mm256_shuffle_ps(low_01, low_23, 0xEE));
        _mm256_storeu_ps(out + 2 * to_stride, _mm256_shuffle_ps(high_01, high_23, 0x44));
        _mm256_storeu_ps(out + 3 * to_stride, _mm256_shuffle_ps(high_01, high_23, 0xEE));
    }
}

#endif
