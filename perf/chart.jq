# Draws SpMV's speed-ups from the results of kernels-bench: the application systems, and below them the generators.
# usage: jq -rs -f perf/chart.jq perf/results/gpu{,-forms}.json > docs/spmv.svg

def series: [
  {kernel: "spmv-direct", name: "no plan", colour: "#c4cbd2"},
  {kernel: "spmv", name: "a plan", colour: "#56b4e9"},
  {kernel: "spmv-mixed", name: "a plan with float_values", colour: "#e69f00"}];
def left: 40;
def right: 1000;
def heading_height: 48;
def panel_height: 270;
def tallest_bar: 210;
def bar_width: 29;
def is_generated: test("-[0-9]+$");
def speed_up: .baseline_ms / .ms;
def text($x; $y; $anchor): @html "<text x='\($x)' y='\($y)' text-anchor='\($anchor)'>\(.)</text>";
def box($x; $y; $width; $height): "<rect x='\($x)' y='\($y)' width='\($width)' height='\($height)' fill='\(.)'/>";

def panel($top; $levels):
  .results as $results
  | ($top + 24 + tallest_bar) as $floor
  | def y_of: $floor - . * tallest_bar / $levels | round;
    [$results[] | select(.kernel == "spmv").case] as $cases
  | (.title | text(left; $top + 14; "start")),
    (range($levels + 1) as $level
     | (if $level == 1 then "black" else "#ddd" end | box(left; $level | y_of; right - left; 1)),
       ("\($level)×" | text(left - 6; ($level | y_of) + 4; "end"))),
    ($cases | to_entries[] | .value as $case | (left + (.key + 0.5) * (right - left) / ($cases | length)) as $middle
     | ($case | text($middle; $floor + 18; "middle")),
       (series | to_entries[] | .value as $bar | ($middle + (.key - 1) * bar_width) as $x
        | $results[] | select(.kernel == $bar.kernel and .case == $case) | speed_up
        | y_of as $y
        | ($bar.colour | box($x - bar_width / 2; $y; bar_width - 1; $floor - $y)),
          (. * 100 | round | "\(. / 100 | floor).\(. / 10 % 10)\(. % 10)" | text($x; $y + 14; "middle"))));

[.[].results[] | select(.kernel | IN(series[].kernel))] as $results
| ($results | map(speed_up) | max | ceil) as $levels
| [{title: "Application systems", results: $results | map(select(.case | is_generated | not))},
   {title: "Generated matrices", results: $results | map(select(.case | is_generated))}
   | select(.results != [])] as $panels
| (heading_height + ($panels | length) * panel_height) as $height
| "<svg xmlns='http://www.w3.org/2000/svg' width='\(right + 10)' height='\($height)' font-family='sans-serif' font-size='11'>",
  ("white" | box(0; 0; right + 10; $height)),
  ("SpMV in double: speed-up over cuSPARSE CSR on an \(.[0].device)" | text(left; 18; "start")),
  (series | to_entries[] | (left + .key * 90) as $x
   | (.value.colour | box($x; 28; 12; 12)), (.value.name | text($x + 16; 38; "start"))),
  ($panels | to_entries[] | (heading_height + .key * panel_height) as $top | .value | panel($top; $levels)),
  "</svg>"
