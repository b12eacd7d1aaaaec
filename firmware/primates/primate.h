/*
 * The masked PRIMATE permutations, bitsliced, on LANES states at once (1 or 8). LEVEL is 80 or 120.
 *
 * A plane is a little-endian string with bit p of every element: row by row, column by column, and
 * lane by lane.
 */
#ifndef PRIMATE_H
#define PRIMATE_H

#include "masked_bytes.h"

#define PLANES 5
#define ROWS (1 + (LEVEL / 20))
#define PLANE_WORDS WORDS_FOR(ROWS * LANES)
#define FOR_EACH_PLANE(p) UNROLLED for (unsigned(p) = 0; (p) < PLANES; (p)++)

extern masked_u32 state[PLANES][PLANE_WORDS];

/** Each is the first round constant, and above it the number of rounds. */
enum permutation { P1 = 0xc01, P2 = 0x618, P3 = 0x61e, P4 = 0xc18 };

void permute(enum permutation which);
void undo_p1(void);

/** XORs a public element into every lane. */
void add_element(unsigned row, unsigned column, uint32_t value);

INLINE void clear_state(void) { masked_clear(&state[0][0], PLANES * PLANE_WORDS); }

#endif
