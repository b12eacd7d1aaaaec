// The AND of two nibbles, in SystemVerilog with a package, structs and an interface.
package masked;
  typedef struct packed { logic [`WIDTH-1:0] high, low; } shares_t;
endpackage

interface operands;
  masked::shares_t a, b;
  modport taken (input a, b);
endinterface

module multiplier import masked::*; (input logic clk, operands.taken given, input logic [3:0] z, output shares_t y);
  logic [3:0] unread, twin;
  always_ff @(posedge clk) {unread, twin} <= {2{z}};
  dom_and #(.WIDTH(`WIDTH)) gadget (
      .clk, .a0(given.a.low), .a1(given.a.high), .b0(given.b.low), .b1(given.b.high), .z, .y0(y.low), .y1(y.high));
endmodule

module typed #(parameter int SHARES = 0) (input logic clk, input logic [4*SHARES-1:0] a, b,
                                          input logic [3:0] random, output masked::shares_t y);
  operands bus ();
  assign {bus.a, bus.b} = {a, b};
  multiplier core (.clk, .given(bus), .z(random), .y);
endmodule
