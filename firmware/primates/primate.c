/* The rounds of the PRIMATE permutations. */
#include "primate.h"

masked_u32 state[PLANES][PLANE_WORDS];

/* MIX has the factors of the rows that lie one, two and three away, on either side. */
#if LEVEL == 80
static const uint8_t SHIFTS[ROWS] = {0, 1, 2, 4, 7};
static const uint8_t MIX[ROWS / 2] = {18, 2};
#else
static const uint8_t SHIFTS[ROWS] = {0, 1, 2, 3, 4, 5, 7};
static const uint8_t MIX[ROWS / 2] = {2, 15, 9};
#endif

/* The S-box goes word by word. Its inverse has two layers of ANDs, of four and five. */
static masked_u32 left[7], right[7], products[9];

/* Share i of plane p of that word, and of a product. */
#define X(p) state[p][word].share[i]
#define T(k) products[k].share[i]

INLINE void ask(unsigned i, unsigned k, uint32_t a, uint32_t b) {
    left[k].share[i] = a;
    right[k].share[i] = b;
}

INLINE void multiply_asked(unsigned first, unsigned count) {
    ROLLED for (unsigned k = 0; k < count; k++) { masked_and(&products[first + k], &left[k], &right[k]); }
}

INLINE void set_planes(unsigned i, unsigned word, const uint32_t y[PLANES]) {
    FOR_EACH_PLANE(p) { X(p) = y[p]; }
}

SHARE_WISE void sbox_operands(unsigned i, unsigned word) {
    const uint32_t x[PLANES] = {X(0), X(1), X(2), X(3), X(4)};
    ask(i, 0, x[0] ^ x[2], x[0] ^ x[1]);
    ask(i, 1, x[1], x[0] ^ x[2] ^ x[4]);
    ask(i, 2, x[0] ^ x[2], x[2] ^ x[3] ^ x[4]);
    ask(i, 3, x[0] ^ x[1] ^ x[4], x[3]);
    ask(i, 4, x[1] ^ x[2] ^ x[3], x[2] ^ x[3] ^ x[4]);
    ask(i, 5, x[2] ^ x[4], x[2] ^ x[3]);
    ask(i, 6, x[0], x[1] ^ x[2] ^ x[3]);
}

SHARE_WISE void sbox_results(unsigned i, unsigned word) {
    const uint32_t common = X(0) ^ X(3) ^ X(4) ^ T(0) ^ T(5);
    set_planes(i, word,
               (const uint32_t[]){not_share(X(3) ^ T(0) ^ T(1), i), X(2) ^ X(4) ^ T(2) ^ T(6),
                                  common ^ T(2) ^ T(6), common ^ X(1) ^ T(1) ^ T(4), X(1) ^ T(3) ^ T(4)});
}

SHARE_WISE void inverse_first_operands(unsigned i, unsigned word) {
    const uint32_t x[PLANES] = {X(0), X(1), X(2), X(3), X(4)};
    ask(i, 0, x[0], x[1] ^ x[3]);
    ask(i, 1, x[0] ^ x[1] ^ x[2], x[0] ^ x[1] ^ x[3] ^ x[4]);
    ask(i, 2, x[0] ^ x[1] ^ x[2] ^ x[3], x[1] ^ x[2] ^ x[4]);
    ask(i, 3, x[0] ^ x[2] ^ x[3], x[0] ^ x[1] ^ x[4]);
}

SHARE_WISE void inverse_second_operands(unsigned i, unsigned word) {
    const uint32_t x[PLANES] = {X(0), X(1), X(2), X(3), X(4)};
    const uint32_t common = x[1] ^ x[2] ^ T(1) ^ T(2);
    ask(i, 0, x[2], common ^ x[3]);
    ask(i, 1, x[0] ^ x[1] ^ x[2] ^ x[3] ^ x[4], common ^ T(0) ^ T(3));
    ask(i, 2, x[1] ^ x[4], x[2] ^ x[4] ^ T(0) ^ T(2) ^ T(3));
    ask(i, 3, x[1] ^ x[3] ^ x[4], x[0] ^ x[2] ^ T(0) ^ T(3));
    ask(i, 4, x[0] ^ x[1], common ^ x[4] ^ T(3));
}

SHARE_WISE void inverse_results(unsigned i, unsigned word) {
    const uint32_t common = X(2) ^ X(4) ^ T(5) ^ T(7) ^ T(8);
    set_planes(i, word,
               (const uint32_t[]){not_share(T(1) ^ T(2) ^ T(4) ^ T(8), i), common ^ X(1),
                                  X(0) ^ X(4) ^ T(0) ^ T(1) ^ T(4) ^ T(7), common ^ T(0) ^ T(4) ^ T(6),
                                  X(0) ^ X(1) ^ X(3) ^ X(4) ^ T(0) ^ T(3) ^ T(8)});
}

/* MixColumns works on parts of a row: the byte that is all of it, or each of its two words. */
#if LANES == 1
#define PARTS 1
#define PART(p, row, part) BYTE(state[p], (row) + (part), i)
typedef uint8_t row_part;

INLINE void rotate_row(unsigned i, unsigned p, unsigned row, unsigned columns) {
    PART(p, row, 0) = __builtin_rotateright8(PART(p, row, 0), (uint8_t)columns);
}
#else
#define PARTS 2
#define PART(p, row, part) state[p][(2 * (row)) + (part)].share[i]
typedef uint32_t row_part;

INLINE void rotate_row(unsigned i, unsigned p, unsigned row, unsigned columns) {
    const uint64_t whole = PART(p, row, 0) | (uint64_t)PART(p, row, 1) << 32;
    const uint64_t rotated = __builtin_rotateright64(whole, 8ULL * columns);
    PART(p, row, 0) = (uint32_t)rotated;
    PART(p, row, 1) = (uint32_t)(rotated >> 32);
}
#endif

/** sum += factor * term, in GF(32). */
INLINE void add_multiple(uint32_t sum[PLANES], uint32_t term[PLANES], unsigned factor) {
    UNROLLED for (unsigned bit = 0; bit < PLANES; bit++) {
        const uint32_t doubled[PLANES] = {term[4], term[0], term[1] ^ term[4], term[2], term[3]};
        FOR_EACH_PLANE(p) {
            sum[p] ^= factor >> bit & 1 ? term[p] : 0;
            term[p] = doubled[p];
        }
    }
}

/** The row takes in a multiple of every other. Doing it twice undoes it. */
INLINE void mix_into_row(unsigned i, unsigned row, unsigned part) {
    uint32_t sum[PLANES];
    FOR_EACH_PLANE(p) { sum[p] = PART(p, row, part); }
    UNROLLED for (unsigned away = 1; away <= ROWS / 2; away++) {
        uint32_t term[PLANES];
        FOR_EACH_PLANE(p) {
            term[p] = opaque(PART(p, (row + away) % ROWS, part) ^ PART(p, (row + ROWS - away) % ROWS, part));
        }
        add_multiple(sum, term, MIX[away - 1]);
        /* Reloading rows is as fast as spilling them, and leaves nothing on the stack. */
        __asm__ volatile("" : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3]), "+r"(sum[4])
                         :
                         : "memory");
    }
    FOR_EACH_PLANE(p) { PART(p, row, part) = (row_part)sum[p]; }
    __asm__ volatile("" ::: "memory");
}

INLINE void mix_columns(unsigned i, int undoing) {
    ROLLED for (unsigned part = 0; part < PARTS; part++) {
        UNROLLED for (unsigned row = 0; row < ROWS; row++) {
            mix_into_row(i, undoing ? ROWS - 1 - row : row, part);
        }
    }
}

INLINE void shift_rows(unsigned i, int undoing) {
    ROLLED for (unsigned p = 0; p < PLANES; p++) {
        UNROLLED for (unsigned row = 1; row < ROWS; row++) {
            rotate_row(i, p, row, undoing ? 8U - SHIFTS[row] : SHIFTS[row]);
        }
    }
}

SHARE_WISE void linear_layer(unsigned i) {
    shift_rows(i, 0);
    mix_columns(i, 0);
}

SHARE_WISE void undo_linear_layer(unsigned i) {
    mix_columns(i, 1);
    shift_rows(i, 1);
}

SHARE_WISE void add_to_first_share(unsigned place, uint32_t value) {
    const unsigned bit = place * LANES;
    FOR_EACH_PLANE(p) { state[p][bit / 32].share[0] ^= (value >> p & 1) * ((1U << LANES) - 1) << bit % 32; }
}

void add_element(unsigned row, unsigned column, uint32_t value) {
    add_to_first_share((8 * row) + column, value);
    end_share();
}

void permute(enum permutation which) {
    uint32_t constant = which & 0xffU;
    ROLLED for (unsigned rounds = which >> 8; rounds > 0; rounds--) {
        ROLLED for (unsigned word = 0; word < PLANE_WORDS; word++) {
            FOR_EACH_SHARE(i, sbox_operands(i, word));
            multiply_asked(0, 7);
            FOR_EACH_SHARE(i, sbox_results(i, word));
        }
        SCA_LABEL(substituted);
        FOR_EACH_SHARE(i, linear_layer(i));
        add_element(1, 1, constant);
        SCA_LABEL(round_done);
        constant = (constant << 1 & 31) | ((constant >> 4 ^ constant >> 1) & 1);
    }
}

void undo_p1(void) {
    uint32_t constant = 0x0c;
    ROLLED for (unsigned rounds = P1 >> 8; rounds > 0; rounds--) {
        add_element(1, 1, constant);
        FOR_EACH_SHARE(i, undo_linear_layer(i));
        ROLLED for (unsigned word = 0; word < PLANE_WORDS; word++) {
            FOR_EACH_SHARE(i, inverse_first_operands(i, word));
            multiply_asked(0, 4);
            FOR_EACH_SHARE(i, inverse_second_operands(i, word));
            multiply_asked(4, 5);
            FOR_EACH_SHARE(i, inverse_results(i, word));
        }
        constant = constant >> 1 | ((constant ^ constant >> 2) & 1) << 4;
    }
}
