// A flip-flop of the core. Vivado may neither merge, move nor drop it.
module kept_register (
    input  clk,
    input  d,
    output q
);
  (* DONT_TOUCH = "TRUE" *) reg held = 0;
  always @(posedge clk) held <= d;
  assign q = held;
endmodule
