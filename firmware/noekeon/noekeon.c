/* Masked NOEKEON on big-endian words. With INDIRECT_KEY, the working key is derived in shares. */
#include "block_cipher.h"

enum { ROUNDS = 16 };

masked_u32 state[BLOCK_WORDS];
masked_u32 key[BLOCK_WORDS];
static masked_u32 working_key[BLOCK_WORDS];
static const masked_u32 ZERO_KEY[BLOCK_WORDS];

static const uint8_t CONSTANTS[ROUNDS + 1] = {0x80, 0x1b, 0x36, 0x6c, 0xd8, 0xab, 0x4d, 0x9a, 0x2f,
                                              0x5e, 0xbc, 0x63, 0xc6, 0x97, 0x35, 0x6a, 0xd4};

/* Share i of a word of the block at hand. */
#define A(word) block[word].share[i]

INLINE uint32_t spread(uint32_t word) { return word ^ rotate_right(word, 8) ^ rotate_right(word, 24); }

INLINE void theta(unsigned i, masked_u32 *restrict block, const masked_u32 *restrict round_key) {
    const uint32_t first = spread(A(0) ^ A(2));
    UNROLLED for (unsigned k = 0; k < BLOCK_WORDS; k++) {
        A(k) ^= round_key[k].share[i] ^ (k % 2 ? first : 0);
    }
    const uint32_t second = spread(A(1) ^ A(3));
    A(0) ^= second;
    A(2) ^= second;
}

INLINE void pi1(unsigned i, masked_u32 *block) {
    A(1) = rotate_right(A(1), 31);
    A(2) = rotate_right(A(2), 27);
    A(3) = rotate_right(A(3), 30);
}

INLINE void pi2(unsigned i, masked_u32 *block) {
    A(1) = rotate_right(A(1), 1);
    A(2) = rotate_right(A(2), 5);
    A(3) = rotate_right(A(3), 2);
}

/** Gamma wants ~a2 & ~a3, of which the gadget gave a2 & a3. */
INLINE void complete_product(unsigned i, masked_u32 *block) { A(1) ^= not_share(A(2) ^ A(3), i); }

INLINE void add_products(masked_u32 *block) {
    masked_xor_and(&block[0], &block[1], &block[2]);
    masked_xor_and(&block[1], &block[2], &block[3]);
}

SHARE_WISE void gamma_middle(unsigned i, masked_u32 *block) {
    complete_product(i, block);
    const uint32_t first = A(0);
    A(2) ^= first ^ A(1) ^ A(3);
    A(0) = A(3);
    A(3) = first;
}

SHARE_WISE void gamma_end(unsigned i, masked_u32 *block) { complete_product(i, block); }

/** From one Gamma to the next. A constant comes before Theta in encryption, and after it in decryption. */
SHARE_WISE void linear_layer(unsigned i, masked_u32 *restrict block,
                             const masked_u32 *restrict round_key, uint32_t constants) {
    pi2(i, block);
    A(0) ^= public_share(constants & 0xff, i);
    theta(i, block, round_key);
    A(0) ^= public_share(constants >> 8, i);
    pi1(i, block);
}

/* These cancel the first and the last rotations of the linear layers. */
SHARE_WISE void enter(unsigned i, masked_u32 *block) { pi1(i, block); }
SHARE_WISE void leave(unsigned i, masked_u32 *block) { pi2(i, block); }

OUT_OF_LINE void rounds(masked_u32 *block, const masked_u32 *round_key, int decrypting) {
    FOR_EACH_SHARE(i, enter(i, block));
    ROLLED for (unsigned round = 0;; round++) {
        const uint32_t constants = decrypting ? (uint32_t)CONSTANTS[ROUNDS - round] << 8 : CONSTANTS[round];
        FOR_EACH_SHARE(i, linear_layer(i, block, round_key, constants));
        if (round == ROUNDS) {
            break;
        }
        SCA_LABEL(key_added);
        add_products(block);
        FOR_EACH_SHARE(i, gamma_middle(i, block));
        add_products(block);
        FOR_EACH_SHARE(i, gamma_end(i, block));
        SCA_LABEL(round_done);
    }
    FOR_EACH_SHARE(i, leave(i, block));
}

SHARE_WISE void copy_key(unsigned i) {
    UNROLLED for (unsigned k = 0; k < BLOCK_WORDS; k++) { working_key[k].share[i] = key[k].share[i]; }
}

SHARE_WISE void invert_key(unsigned i) { theta(i, working_key, ZERO_KEY); }

INLINE void crypt_block(int decrypting) {
    SCA_LABEL(begin);
    FOR_EACH_SHARE(i, copy_key(i));
#ifdef INDIRECT_KEY
    rounds(working_key, ZERO_KEY, 0);
#endif
    if (decrypting) {
        FOR_EACH_SHARE(i, invert_key(i));
    }
    SCA_LABEL(keyed);
    rounds(state, working_key, decrypting);
    SCA_LABEL(end);
}

void encrypt_block(void) { crypt_block(0); }

void decrypt_block(void) { crypt_block(1); }
