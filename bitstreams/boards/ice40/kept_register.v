// A flip-flop of the core. Being a primitive, it is neither merged, moved nor dropped.
module kept_register (
    input  clk,
    input  d,
    output q
);
  (* keep *) SB_DFF flop (.C(clk), .D(d), .Q(q));
endmodule
