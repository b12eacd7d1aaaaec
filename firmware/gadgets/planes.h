/*
 * Bitslicing for 8-bit S-boxes on a 16-byte state. Plane p has bit p of every byte, and word k of a
 * share holds planes 2k and 2k + 1. Everything here works on one share.
 */
#ifndef PLANES_H
#define PLANES_H

#include "masking.h"

typedef uint16_t __attribute__((may_alias)) half_word;

/** Share i of plane p of an array of masked_u32, to read or assign. */
#define PLANE(words, p, i) (((half_word *)&(words)[(p) / 2].share[i])[(p) % 2])

#define IN_BOTH_HALVES(mask) ((mask) * 0x00010001U)
#define FOR_EACH_WORD(k) UNROLLED for (unsigned(k) = 0; (k) < 4; (k)++)

typedef struct {
    uint32_t word[4];
} planes;

INLINE planes load_planes(const masked_u32 *from, unsigned i) {
    return (planes){{from[0].share[i], from[1].share[i], from[2].share[i], from[3].share[i]}};
}

INLINE void store_planes(masked_u32 *to, unsigned i, planes x) {
    FOR_EACH_WORD(k) { to[k].share[i] = x.word[k]; }
}

INLINE planes xor_planes(planes x, planes y) {
    FOR_EACH_WORD(k) { x.word[k] ^= y.word[k]; }
    return x;
}

INLINE uint32_t halves(uint32_t low, uint32_t high) { return (low & 0xffff) | high << 16; }

/** Two ANDs of planes in one gadget. */
typedef struct {
    masked_u32 left, right, product;
} and_pair;

/** Asks for a & b in the low half of the product, and c & d in the high half. */
INLINE void set_pair(and_pair *pair, unsigned i, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    pair->left.share[i] = halves(a, c);
    pair->right.share[i] = halves(b, d);
}

INLINE void multiply_pair(and_pair *pair) { masked_and(&pair->product, &pair->left, &pair->right); }

INLINE uint16_t low_product(const and_pair *pair, unsigned i) {
    return (uint16_t)pair->product.share[i];
}

INLINE uint16_t high_product(const and_pair *pair, unsigned i) {
    return (uint16_t)(pair->product.share[i] >> 16);
}

/** Swaps the bits of `low` that `mask` selects with the bits of `high` that lie `by` places further up. */
INLINE void swap_bits(uint32_t *high, uint32_t *low, unsigned by, uint32_t mask) {
    const uint32_t differing = ((*high >> by) ^ *low) & mask;
    *low ^= differing;
    *high ^= differing << by;
}

/** Each step exchanges two bits of the 7-bit number that says where a bit is, and undoes itself. */
INLINE void transposition_step(planes *x, unsigned step) {
    static const uint8_t BY[] = {4, 2, 15, 4, 2, 1};
    static const uint32_t MASKS[] = {0x0f0f0f0f, 0x33333333, 0x0000aaaa,
                                     0x00f000f0, 0x0c0c0c0c, 0x22222222};
    FOR_EACH_WORD(k) {
        const unsigned partner = step < 2 ? k | 2 >> step : k;
        if (step >= 2 || partner != k) {
            swap_bits(&x->word[k], &x->word[partner], BY[step], MASKS[step]);
        }
    }
}

/** From little-endian words of bytes. Bit b of a plane then belongs to byte b. */
INLINE planes to_planes(planes x) {
    UNROLLED for (unsigned step = 0; step < 6; step++) { transposition_step(&x, step); }
    return x;
}

INLINE planes to_bytes(planes x) {
    UNROLLED for (unsigned step = 0; step < 6; step++) { transposition_step(&x, 5 - step); }
    return x;
}

SHARE_WISE void slice(unsigned i, masked_u32 *to, const masked_u32 *from) {
    store_planes(to, i, to_planes(load_planes(from, i)));
}

SHARE_WISE void unslice(unsigned i, masked_u32 *block) {
    store_planes(block, i, to_bytes(load_planes(block, i)));
}

enum direction { FORWARDS, BACKWARDS };

/** New byte b is old byte from[b]. With a constant table, this folds to one mask for each distance. */
INLINE planes move_bytes(planes x, const uint8_t from[16], enum direction direction) {
    planes moved = {{0}};
    UNROLLED for (unsigned by = 0; by < 32; by++) {
        uint32_t mask = 0;
        UNROLLED for (unsigned b = 0; b < 16; b++) {
            const unsigned target = direction == FORWARDS ? b : from[b];
            const unsigned source = direction == FORWARDS ? from[b] : b;
            mask |= (uint32_t)((source - target) % 32 == by) << target;
        }
        FOR_EACH_WORD(k) { moved.word[k] |= rotate_right(x.word[k], by) & IN_BOTH_HALVES(mask); }
    }
    return moved;
}

/** Every byte shifts left, and takes in the low half of `bottom` as its new plane 0. */
INLINE planes shift_bytes_left(planes x, uint32_t bottom) {
    return (planes){{halves(bottom, x.word[0]), halves(x.word[0] >> 16, x.word[1]),
                     halves(x.word[1] >> 16, x.word[2]), halves(x.word[2] >> 16, x.word[3])}};
}

/** The planes of a block that has this byte at one place, and zeros elsewhere. */
INLINE planes one_byte(uint32_t value, unsigned place) {
    planes x;
    FOR_EACH_WORD(k) { x.word[k] = halves(value >> 2 * k & 1, value >> (2 * k + 1) & 1) << place; }
    return x;
}

#endif
