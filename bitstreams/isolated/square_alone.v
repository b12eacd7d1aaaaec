`include "masking.vh"

// One squaring gadget on its own. After the key is added, words (a, b) become (a, b + a * a) mod 127.
module square_alone #(
    parameter SHARES = 2
) (
    input                               clk,
    input                               rst,
    input                               start,
    input  [             14*SHARES-1:0] plaintext,
    input  [             14*SHARES-1:0] key,
    input  [`SQUARE_RANDOM(SHARES)-1:0] random,
    output [             14*SHARES-1:0] ciphertext,
    output                              done
);
  // The gadget sees the shares for one cycle, and zeros before and after.
  wire [7*SHARES-1:0] a, square;
  genvar s;
  for (s = 0; s < SHARES; s = s + 1) begin : share
    f127_sum add_key ({plaintext[14*s+:7], key[14*s+:7]}, ciphertext[14*s+:7]);
    assign a[7*s+:7] = ciphertext[14*s+:7] & {7{start}};
    f127_sum #(3) add_square ({plaintext[14*s+7+:7], key[14*s+7+:7], square[7*s+:7]}, ciphertext[14*s+7+:7]);
  end

  f127_square #(SHARES) gadget (clk, a, random, square);
  delay #(1, `SQUARE_CYCLES(SHARES)) finish (clk, start && !rst, done);
endmodule
