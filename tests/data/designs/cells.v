// Models of the cells in cells.lib. Each output takes two units of time.
module BUF (input A, output Y); assign #2 Y = A; endmodule
module INV (input A, output Y); assign #2 Y = !A; endmodule
module TIE (output Y); assign Y = 1; endmodule
module FILL; endmodule
module NAND (input A, B, output Y); nand #2 (Y, A, B); endmodule
module NOR (input A, B, output Y); nor #2 (Y, A, B); endmodule
module XOR (input A, B, output Y); assign #2 Y = A & !B | !A & B; endmodule
module AOI (input A, B, C, output Y); assign #2 Y = !(A & B | C); endmodule
module ADD (input A, B, C, output Y, Z); assign #2 Y = A ^ B ^ C; assign #2 Z = A & B | C & (A ^ B); endmodule
module BOTH (input A, B, output Y, Z); assign #2 Y = A & B; assign #2 Z = !(A & B); endmodule
module DFF (input D, CK, output reg Q = 0, output QN); always @(posedge CK) Q <= D; assign QN = !Q; endmodule
module DFFR (input D, CK, RN, output reg Q = 0);
  always @(posedge CK or negedge RN) if (!RN) Q <= 0; else Q <= D;
endmodule
module LATCH (input D, G, output reg Q); always @* if (G) Q = D; endmodule
