/* What firmware needs from the lab: its share count, randomness, and labels for the manifest. */
#ifndef SCA_H
#define SCA_H

#include <stdint.h>

/* A forgotten share count must not quietly build unmasked code. */
#if !defined(SHARES) || SHARES < 1
#error "Define SHARES, the number of shares, as 1 or more."
#endif

/* Every read gives a fresh uniform word. This is the STM32F4's RNG_DR. */
#define SCA_RANDOM ((volatile uint32_t *)0x50060808u)

/**
 * Name this point of the program, for a manifest's windows and probes.
 *
 * Adds no instruction. Memory is up to date here, and no access moves across it.
 * The suffix keeps the symbols of inlined or unrolled copies apart.
 */
#define SCA_LABEL(name) __asm__ volatile("sca_label." #name ".%=:" ::: "memory")

#endif
