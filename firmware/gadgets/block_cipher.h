/* What every block cipher offers to a manifest, and to the modes. */
#ifndef BLOCK_CIPHER_H
#define BLOCK_CIPHER_H

#include "masking.h"

#ifndef BLOCK_WORDS
#define BLOCK_WORDS 4
#endif

/* The caller shares the block into `state` and the key into `key`. Only `state` changes. */
extern masked_u32 state[BLOCK_WORDS];
extern masked_u32 key[];

void encrypt_block(void);
void decrypt_block(void);

#endif
