/* Masked, bitsliced SKINNY-128. The key is TK1; the TWEAKS public blocks are TK2 and TK3. */
#include "block_cipher.h"
#include "planes.h"

enum { ROUNDS = 40 + (8 * TWEAKS), KEY_PERIOD = 16 };

masked_u32 state[BLOCK_WORDS];
masked_u32 key[BLOCK_WORDS];
planes tweak[TWEAKS ? TWEAKS : 1];

static masked_u32 round_key[BLOCK_WORDS];
static and_pair pair;
/* The public half of the schedule, and what it adds in this round. */
static planes tweaks[TWEAKS ? TWEAKS : 1], round_tweak;
static uint32_t constant;

static const uint8_t SHIFT_ROWS[16] = {0, 1, 2, 3, 7, 4, 5, 6, 10, 11, 8, 9, 13, 14, 15, 12};
static const uint8_t TWEAKEY_MOVE[16] = {9, 15, 8, 13, 10, 14, 12, 11, 0, 1, 2, 3, 4, 5, 6, 7};
#define TOP_ROWS IN_BOTH_HALVES(0x00ff)

/* The S-box is four layers of two NORs. Between them, and after the last, new plane p is old plane [p]. */
static const uint8_t BETWEEN_LAYERS[8] = {5, 3, 0, 4, 6, 7, 1, 2};
static const uint8_t AFTER_LAYERS[8] = {0, 2, 1, 3, 4, 5, 6, 7};

/* Share i of a plane. */
#define X(p) PLANE(state, p, i)

INLINE void move_planes(unsigned i, const uint8_t from[8], enum direction direction) {
    uint16_t old[8];
    UNROLLED for (unsigned p = 0; p < 8; p++) { old[p] = X(p); }
    UNROLLED for (unsigned p = 0; p < 8; p++) {
        X(direction == FORWARDS ? p : from[p]) = old[direction == FORWARDS ? from[p] : p];
    }
}

INLINE void ask_for_nors(unsigned i) {
    set_pair(&pair, i, X(7), X(6), X(3), X(2));
    pair.left.share[i] = not_share(pair.left.share[i], i);
    pair.right.share[i] = not_share(pair.right.share[i], i);
}

INLINE void add_nors(unsigned i) {
    X(4) ^= low_product(&pair, i);
    X(0) ^= high_product(&pair, i);
}

SHARE_WISE void first_layer(unsigned i, enum direction direction) {
    if (direction == BACKWARDS) {
        move_planes(i, AFTER_LAYERS, BACKWARDS);
    }
    ask_for_nors(i);
}

SHARE_WISE void next_layer(unsigned i, enum direction direction) {
    add_nors(i);
    direction == FORWARDS ? move_planes(i, BETWEEN_LAYERS, FORWARDS)
                          : move_planes(i, BETWEEN_LAYERS, BACKWARDS);
    ask_for_nors(i);
}

SHARE_WISE void last_layer(unsigned i, enum direction direction) {
    add_nors(i);
    if (direction == FORWARDS) {
        move_planes(i, AFTER_LAYERS, FORWARDS);
    }
}

INLINE void substitute(enum direction direction) {
    FOR_EACH_SHARE(i, first_layer(i, direction));
    UNROLLED for (unsigned layer = 1; layer < 4; layer++) {
        multiply_pair(&pair);
        FOR_EACH_SHARE(i, next_layer(i, direction));
    }
    multiply_pair(&pair);
    FOR_EACH_SHARE(i, last_layer(i, direction));
}

/** The LFSR of TK2 on the top two rows. Backwards, it is that of TK3. */
INLINE planes step_bytes(planes x, enum direction direction) {
    const planes left = shift_bytes_left(x, (x.word[3] ^ x.word[2]) >> 16);
    planes stepped;
    FOR_EACH_WORD(k) {
        const uint32_t right = halves(x.word[k] >> 16, k < 3 ? x.word[k + 1] : x.word[0] ^ x.word[3]);
        const uint32_t shifted = direction == FORWARDS ? left.word[k] : right;
        stepped.word[k] = (shifted & TOP_ROWS) | (x.word[k] & ~TOP_ROWS);
    }
    return stepped;
}

OUT_OF_LINE void load_tweaks(void) {
    constant = 1;
    for (int n = 0; n < TWEAKS; n++) {
        tweaks[n] = to_planes(tweak[n]);
    }
}

OUT_OF_LINE void next_tweaks(void) {
    constant = (constant << 1 & 0x3f) | (~(constant >> 5 ^ constant >> 4) & 1);
    UNROLLED for (int n = 0; n < TWEAKS; n++) {
        tweaks[n] = step_bytes(move_bytes(tweaks[n], TWEAKEY_MOVE, FORWARDS), n ? BACKWARDS : FORWARDS);
    }
}

OUT_OF_LINE void previous_tweaks(void) {
    constant = constant >> 1 | (~(constant ^ constant >> 5) & 1) << 5;
    UNROLLED for (int n = 0; n < TWEAKS; n++) {
        tweaks[n] = move_bytes(step_bytes(tweaks[n], n ? FORWARDS : BACKWARDS), TWEAKEY_MOVE, BACKWARDS);
    }
}

INLINE void gather_round_tweak(void) {
    planes sum = xor_planes(one_byte(constant & 15, 0), one_byte(constant >> 4 & 3, 4));
    UNROLLED for (int n = 0; n < TWEAKS; n++) {
        FOR_EACH_WORD(k) { sum.word[k] ^= tweaks[n].word[k] & TOP_ROWS; }
    }
    round_tweak = xor_planes(sum, one_byte(2, 8));
}

INLINE planes add_round_tweakey(planes x, unsigned i) {
    FOR_EACH_WORD(k) {
        x.word[k] ^= (round_key[k].share[i] & TOP_ROWS) ^ public_share(round_tweak.word[k], i);
    }
    return x;
}

/** Each plane's row `to` takes in its row `from`. */
INLINE uint32_t add_row(uint32_t word, unsigned to, unsigned from) {
    return word ^ (rotate_right(word, 4 * (from - to) % 32) & IN_BOTH_HALVES(0xfU << 4 * to));
}

/** New row r is old row r + by. */
INLINE uint32_t rotate_rows(uint32_t word, unsigned by) {
    const uint32_t staying = IN_BOTH_HALVES(0xffffU >> 4 * by);
    return (word >> 4 * by & staying) | (word << (16 - 4 * by) & ~staying);
}

INLINE void move_key(unsigned i, enum direction direction) {
    store_planes(round_key, i, move_bytes(load_planes(round_key, i), TWEAKEY_MOVE, direction));
}

SHARE_WISE void linear_layer(unsigned i) {
    planes x = move_bytes(add_round_tweakey(load_planes(state, i), i), SHIFT_ROWS, FORWARDS);
    FOR_EACH_WORD(k) { x.word[k] = rotate_rows(add_row(add_row(add_row(x.word[k], 1, 2), 2, 0), 3, 2), 3); }
    store_planes(state, i, x);
}

SHARE_WISE void undo_linear_layer(unsigned i) {
    planes x = load_planes(state, i);
    FOR_EACH_WORD(k) { x.word[k] = add_row(add_row(add_row(rotate_rows(x.word[k], 1), 3, 2), 2, 0), 1, 2); }
    store_planes(state, i, add_round_tweakey(move_bytes(x, SHIFT_ROWS, BACKWARDS), i));
}

SHARE_WISE void next_key(unsigned i) { move_key(i, FORWARDS); }
SHARE_WISE void previous_key(unsigned i) { move_key(i, BACKWARDS); }

INLINE void start(void) {
    SCA_LABEL(begin);
    load_tweaks();
    FOR_EACH_SHARE(i, slice(i, state, state));
    FOR_EACH_SHARE(i, slice(i, round_key, key));
}

void encrypt_block(void) {
    start();
    ROLLED for (unsigned round = 0; round < ROUNDS; round++) {
        substitute(FORWARDS);
        SCA_LABEL(substituted);
        gather_round_tweak();
        FOR_EACH_SHARE(i, linear_layer(i));
        FOR_EACH_SHARE(i, next_key(i));
        SCA_LABEL(round_done);
        next_tweaks();
    }
    FOR_EACH_SHARE(i, unslice(i, state));
    SCA_LABEL(end);
}

void decrypt_block(void) {
    start();
    ROLLED for (unsigned round = 0; round < ROUNDS; round++) {
        next_tweaks();
        if (round < ROUNDS % KEY_PERIOD) {
            FOR_EACH_SHARE(i, next_key(i));
        }
    }
    ROLLED for (unsigned round = 0; round < ROUNDS; round++) {
        previous_tweaks();
        gather_round_tweak();
        FOR_EACH_SHARE(i, previous_key(i));
        FOR_EACH_SHARE(i, undo_linear_layer(i));
        substitute(BACKWARDS);
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, unslice(i, state));
    SCA_LABEL(end);
}
