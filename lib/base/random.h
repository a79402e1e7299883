/* Counter-based random numbers: a value depends on its key alone, so any rank or thread can draw any of them. */
#ifndef LAMINA_BASE_RANDOM_H
#define LAMINA_BASE_RANDOM_H

#include <stdint.h>

#if defined(__CUDACC__) || defined(__HIP__)
#define ALSO_ON_DEVICES __host__ __device__
#else
#define ALSO_ON_DEVICES
#endif

/* The SplitMix64 output function, a bijection. */
ALSO_ON_DEVICES static inline uint64_t random_mix(uint64_t key) {
    key += 0x9e3779b97f4a7c15U;
    key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9U;
    key = (key ^ (key >> 27)) * 0x94d049bb133111ebU;
    return key ^ (key >> 31);
}

static inline uint64_t random_bits(uint64_t seed, uint64_t index) {
    return random_mix(random_mix(seed) ^ index);
}

static inline uint64_t random_of_text(const char *text) {
    uint64_t hash = 0;
    for (; *text != '\0'; text++)
        hash = random_mix(hash ^ (unsigned char)*text);
    return hash;
}

/* Uniform in [0, 1), with all 53 bits. */
static inline double random_unit(uint64_t seed, uint64_t index) {
    return (double)(int64_t)(random_bits(seed, index) >> 11) * 0x1p-53;
}

#endif
