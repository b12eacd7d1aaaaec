/*
 * How strings go into the state and come out: the designers' way for one lane, and for eight that of
 * Jacobsen's thesis.
 */
#ifndef LAYOUT_H
#define LAYOUT_H

#include "primate.h"

#define ROW_BYTES (PLANES * LANES)
#define CAPACITY_BYTES (ROW_BYTES * (ROWS - 1))
#define MATERIAL_BYTES (PLANES * (ROWS - 1)) /* of key and nonce */

#if LANES == 1

/* Five bytes make a row, from their top bit down. */

INLINE uint64_t row_of_string(unsigned i, const masked_u32 *string, unsigned row) {
    uint64_t bits = 0;
    UNROLLED for (unsigned k = 0; k < ROW_BYTES; k++) {
        bits = bits << 8 | BYTE(string, (ROW_BYTES * row) + k, i);
    }
    return bits;
}

INLINE unsigned place_in_row(unsigned column) { return PLANES * (7 - column); }

SHARE_WISE void add_rows_of_share(unsigned i, unsigned first, unsigned rows, const masked_u32 *string) {
    ROLLED for (unsigned row = 0; row < rows; row++) {
        uint64_t bits = row_of_string(i, string, row);
        ROLLED for (unsigned p = 0; p < PLANES; p++, bits >>= 1) {
            uint32_t columns = 0;
            UNROLLED for (unsigned c = 0; c < 8; c++) {
                columns |= (uint32_t)(bits >> place_in_row(c) & 1) << c;
            }
            BYTE(state[p], first + row, i) ^= (uint8_t)columns;
        }
    }
}

SHARE_WISE void read_rows_of_share(unsigned i, unsigned first, unsigned rows, masked_u32 *string) {
    ROLLED for (unsigned row = 0; row < rows; row++) {
        uint64_t bits = 0;
        ROLLED for (unsigned p = PLANES; p-- > 0;) {
            const uint64_t columns = BYTE(state[p], first + row, i);
            bits <<= 1;
            UNROLLED for (unsigned c = 0; c < 8; c++) { bits |= (columns >> c & 1) << place_in_row(c); }
        }
        UNROLLED for (unsigned k = 0; k < ROW_BYTES; k++) {
            BYTE(string, (ROW_BYTES * row) + k, i) = (uint8_t)(bits >> 8 * (ROW_BYTES - 1 - k));
        }
    }
}

#else

/* A string goes plane by plane, and within each as the state does. */

SHARE_WISE void add_rows_of_share(unsigned i, unsigned first, unsigned rows, const masked_u32 *string) {
    ROLLED for (unsigned k = 0; k < 2 * rows; k++) {
        FOR_EACH_PLANE(p) { state[p][(2 * first) + k].share[i] ^= string[(2 * rows * p) + k].share[i]; }
    }
}

SHARE_WISE void read_rows_of_share(unsigned i, unsigned first, unsigned rows, masked_u32 *string) {
    ROLLED for (unsigned k = 0; k < 2 * rows; k++) {
        FOR_EACH_PLANE(p) { string[(2 * rows * p) + k].share[i] = state[p][(2 * first) + k].share[i]; }
    }
}

/** A byte of key or nonce is one plane of one row, for all lanes. Level 120 fills three rows at a time. */
SHARE_WISE void spread_material(unsigned i, const masked_u32 *material) {
    const unsigned together = LEVEL == 120 ? 3 : 1;
    ROLLED for (unsigned k = 0; k < MATERIAL_BYTES; k++) {
        const unsigned row = 1 + (k / (PLANES * together) * together) + (k % together);
        UNROLLED for (unsigned c = 0; c < 8; c++) {
            BYTE(state[k / together % PLANES], (8 * row) + c, i) = (uint8_t)-(BYTE(material, k, i) >> c & 1);
        }
    }
}

#endif

OUT_OF_LINE void add_rows(unsigned first, unsigned rows, const masked_u32 *string) {
    FOR_EACH_SHARE(i, add_rows_of_share(i, first, rows, string));
}

OUT_OF_LINE void read_rows(unsigned first, unsigned rows, masked_u32 *string) {
    FOR_EACH_SHARE(i, read_rows_of_share(i, first, rows, string));
}

/** Zeroes the rate, and fills the capacity with the key and then as much of the nonce as fits. */
INLINE void load_state(const masked_u32 *shared_key, unsigned key_bytes, const uint32_t *public_nonce) {
    static masked_u32 material[WORDS_FOR(MATERIAL_BYTES)];
    masked_clear(material, WORDS_FOR(MATERIAL_BYTES));
    masked_copy_bytes(material, 0, shared_key, 0, key_bytes);
    masked_xor_public(material, key_bytes, public_nonce, 0, MATERIAL_BYTES - key_bytes);
    clear_state();
#if LANES == 1
    add_rows(1, ROWS - 1, material);
#else
    FOR_EACH_SHARE(i, spread_material(i, material));
#endif
}

#endif
