/*
 * A linear map of 16 bits in four ways, each applied to the two rows of a word.
 *
 * The includer defines LBOX and INVERSE_LBOX as the images of bits 0 to 15. Only the default way is
 * constant-time on a processor with a cache; the others index memory with shares.
 */
#include "planes.h"

#define CALL(macro, ...) macro(__VA_ARGS__)

/* Every XOR of `sum` with some of the other arguments, in the order of a table. */
#define SPAN_1(sum, a) (sum), (sum) ^ (a)
#define SPAN_2(sum, a, b) SPAN_1(sum, a), SPAN_1((sum) ^ (b), a)
#define SPAN_4(sum, a, b, c, d)                                                                    \
    SPAN_2(sum, a, b), SPAN_2((sum) ^ (c), a, b), SPAN_2((sum) ^ (d), a, b),                       \
        SPAN_2((sum) ^ (c) ^ (d), a, b)
#define SPAN_6(sum, e, f, ...)                                                                     \
    SPAN_4(sum, __VA_ARGS__), SPAN_4((sum) ^ (e), __VA_ARGS__), SPAN_4((sum) ^ (f), __VA_ARGS__),  \
        SPAN_4((sum) ^ (e) ^ (f), __VA_ARGS__)
#define SPAN_8(a, b, c, d, e, f, g, h)                                                             \
    SPAN_6(0, e, f, a, b, c, d), SPAN_6(g, e, f, a, b, c, d), SPAN_6(h, e, f, a, b, c, d),         \
        SPAN_6((g) ^ (h), e, f, a, b, c, d)

#if defined(VARIANT_COMPACT)
/* Each table fits one cache line. */
#define INDEX_BITS 4
#define TABLES(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)                                     \
    {SPAN_4(0, a, b, c, d), SPAN_4(0, e, f, g, h), SPAN_4(0, i, j, k, l), SPAN_4(0, m, n, o, p)}
#elif defined(VARIANT_TABLE) || defined(VARIANT_CACHE_FILLING)
#define INDEX_BITS 8
#define TABLES(a, b, c, d, e, f, g, h, ...) {SPAN_8(a, b, c, d, e, f, g, h), SPAN_8(__VA_ARGS__)}
#else
#define TABLES(...) {__VA_ARGS__}
#endif

enum { CACHE_LINE = 64 };
static const uint16_t __attribute__((aligned(CACHE_LINE))) FORWARD_LBOX[] = CALL(TABLES, LBOX);
static const uint16_t __attribute__((aligned(CACHE_LINE))) BACKWARD_LBOX[] = CALL(TABLES, INVERSE_LBOX);

/** Comes before each layer of L-boxes. */
INLINE void fill_cache(const uint16_t *lbox) {
#ifdef VARIANT_CACHE_FILLING
    UNROLLED for (unsigned at = 0; at < sizeof FORWARD_LBOX / sizeof *lbox; at += CACHE_LINE / 2) {
        (void)((const volatile uint16_t *)lbox)[at];
    }
#else
    (void)lbox;
#endif
}

#ifdef INDEX_BITS

INLINE uint32_t map_row(const uint16_t *lbox, uint32_t word, unsigned first_bit) {
    uint32_t image = 0;
    UNROLLED for (unsigned part = 0; part < 16 / INDEX_BITS; part++) {
        const uint32_t index = word >> (first_bit + INDEX_BITS * part) & ((1U << INDEX_BITS) - 1);
        image ^= lbox[(part << INDEX_BITS) + index];
    }
    return image;
}

INLINE uint32_t map_rows(const uint16_t *lbox, uint32_t word) {
    return map_row(lbox, word, 0) | map_row(lbox, word, 16) << 16;
}

#else

/** The matrix's diagonal for a rotation by `by`; above it, with its bytes swapped, that for by + 8. */
INLINE uint32_t diagonals(const uint16_t *lbox, unsigned by) {
    uint32_t mask = 0;
    UNROLLED for (unsigned bit = 0; bit < 16; bit++) {
        mask |= lbox[(bit + by) % 16] & 1U << bit;
        mask |= (lbox[(bit + by + 8) % 16] >> bit & 1U) << (16 + (bit ^ 8));
    }
    return mask;
}

/** With a row in both halves, eight rotations and masks cover all 16 diagonals. Gives the low half. */
INLINE uint32_t map_doubled_row(const uint16_t *lbox, uint32_t doubled) {
    uint32_t sum = 0;
    UNROLLED for (unsigned by = 0; by < 8; by++) {
        sum ^= rotate_right(doubled, by) & diagonals(lbox, by);
    }
    return sum ^ __builtin_bswap32(sum);
}

INLINE uint32_t map_rows(const uint16_t *lbox, uint32_t word) {
    return halves(map_doubled_row(lbox, opaque(halves(word, word))),
                  map_doubled_row(lbox, opaque(halves(word >> 16, word >> 16))));
}

#endif
