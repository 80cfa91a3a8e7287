# Draws SpMV's speed-ups from the results of kernels-bench.
# usage: jq -rs -f perf/chart.jq perf/results/gpu{,-forms}.json > docs/spmv.svg

def series: [
  {kernel: "spmv-direct", name: "no plan", colour: "#c4cbd2"},
  {kernel: "spmv", name: "a plan", colour: "#56b4e9"},
  {kernel: "spmv-mixed", name: "a plan with float_values", colour: "#e69f00"}];
def left: 40;
def floor_y: 290;
def group_width: 96;
def bar_width: 29;
def y_of: floor_y - . * 72 | round;
def text($x; $y; $anchor): @html "<text x='\($x)' y='\($y)' text-anchor='\($anchor)'>\(.)</text>";
def box($x; $y; $width; $height): "<rect x='\($x)' y='\($y)' width='\($width)' height='\($height)' fill='\(.)'/>";

[.[].results[]] as $results
| [$results[] | select(.kernel == "spmv").case] as $cases
| (left + ($cases | length) * group_width) as $right
| "<svg xmlns='http://www.w3.org/2000/svg' width='\($right + 10)' height='320' font-family='sans-serif' font-size='11'>",
  ("white" | box(0; 0; $right + 10; 320)),
  ("SpMV in double: speed-up over cuSPARSE CSR on an \(.[0].device)" | text(left; 18; "start")),
  (range(4) as $level
   | (if $level == 1 then "black" else "#ddd" end | box(left; $level | y_of; $right - left; 1)),
     ("\($level)×" | text(left - 6; ($level | y_of) + 4; "end"))),
  (series | to_entries[] | (left + .key * 90) as $x
   | (.value.colour | box($x; 28; 12; 12)), (.value.name | text($x + 16; 38; "start"))),
  ($cases | to_entries[] | .value as $case | (left + (.key + 0.5) * group_width) as $middle
   | ($case | text($middle; floor_y + 18; "middle")),
     (series | to_entries[] | .value as $bar | ($middle + (.key - 1) * bar_width) as $x
      | $results[] | select(.kernel == $bar.kernel and .case == $case) | .baseline_ms / .ms
      | y_of as $y
      | ($bar.colour | box($x - bar_width / 2; $y; bar_width - 1; floor_y - $y)),
        (. * 100 | round | "\(. / 100 | floor).\(. / 10 % 10)\(. % 10)" | text($x; $y + 14; "middle")))),
  "</svg>"
