`include "masking.vh"

// Pyjamask-96 or -128 encryption. docs/hardware.md has the ports' convention.
module pyjamask #(
    parameter SHARES = 2,
    parameter ROWS   = 4,
    parameter SBOXES = 32
) (
    input                                         clk,
    input                                         rst,
    input                                         start,
    input  [                  32*ROWS*SHARES-1:0] plaintext,
    input  [                      128*SHARES-1:0] key,
    input  [SBOXES*ROWS*`HPC3_RANDOM(SHARES)-1:0] random,
    output [                  32*ROWS*SHARES-1:0] ciphertext,
    output                                        done
);
  localparam SIZE = 32 * ROWS;
  // Of the matrices M0 to M3, from the left.
  localparam [127:0] COLUMNS = 128'ha3861085_63417021_692cf280_48a54813;
  localparam [127:0] GAPS = {32'd5, 32'd13, 32'd2, 32'd3};

  wire [SIZE*SHARES-1:0] next, substituted;
  wire [SBOXES*ROWS*SHARES-1:0] x, y;
  wire [5:0] round;
  wire round_done;
  wire unused = &round[5:4];
  round_loop #(SHARES, ROWS, 32, SBOXES, (6 - ROWS) * `HPC3_CYCLES(SHARES)) loop (
      clk, rst, start, 6'd14, next, substituted, x, y, round, round_done, done
  );
  pyjamask_sbox #(SHARES, ROWS) sbox[SBOXES-1:0] (clk, x, random, y);

  genvar s, r;
  for (s = 0; s < SHARES; s = s + 1) begin : share
    wire [127:0] key_rows, round_key;
    reverse key_order (key[128*s+:128], key_rows);
    pyjamask_key #(s == 0) schedule (clk, start, round_done, round[3:0] - 4'd1, key_rows, round_key);
    wire unused_row = &round_key[31:0];

    wire [SIZE-1:0] text, rows, mixed;
    reverse #(4 * ROWS) text_order (plaintext[SIZE*s+:SIZE], text);
    transpose #(32, ROWS) to_rows (substituted[SIZE*s+:SIZE], rows);
    for (r = 0; r < ROWS; r = r + 1) begin : row
      pyjamask_circulant #(COLUMNS[127-32*r-:32], GAPS[127-32*r-:32]) mix (
          rows[SIZE-1-32*r-:32], mixed[SIZE-1-32*r-:32]
      );
    end

    wire [SIZE-1:0] keyed = (start ? text : mixed) ^ round_key[127-:SIZE];
    transpose #(ROWS, 32) to_columns (keyed, next[SIZE*s+:SIZE]);
    reverse #(4 * ROWS) result_order (keyed, ciphertext[SIZE*s+:SIZE]);
  end
endmodule
