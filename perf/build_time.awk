# Turns the log of build_time.sh into tables.
{
  for (i = 5; $i != "-o"; ++i) continue
  step = $1 SUBSEP $(i + 1)
  if (!(step in seconds) || $2 + $3 < seconds[step]) seconds[step] = $2 + $3
  if ($1 == "one" && $4 > most_kib) most_kib = $4
}

# An instantiation belongs to its list in eti/, and any other source to its folder.
function family_of(output,    name) {
  if (output !~ /\.o$/) return "linking"
  if (output ~ /\/tool\//) return "program"
  if (output ~ /\/marks\./) return "core"
  name = output
  sub(/.*\.dir\/(__\/eti\/|Unity\/unity_)?/, "", name)
  sub(/(\/.*|_(host|cuda|managed)\..*|_(cxx|cu)\..*)/, "", name)
  return name
}

function compare(label, kind) {
  printf "%-34s %9.1f %9.1f %6.2f\n", label, sum["one", kind], sum["both", kind], sum["one", kind] / sum["both", kind]
}

function judge(label, value, limit) {
  printf "%-34s %9.2f %9.2f  %s\n", label, value, limit, (value <= limit ? "met" : "MISSED")
  if (value > limit) missed = 1
}

END {
  for (step in seconds) {
    split(step, part, SUBSEP)
    kind = part[2] ~ /\/eti\/.*\.cu\.o$/ ? "device" : "shared"
    sum[part[1], kind] += seconds[step]
    sum[part[1], "whole"] += seconds[step]
    if (part[1] == "one") family[family_of(part[2])] += seconds[step]
  }

  printf "%-34s %9s %9s %6s\n", "CPU seconds", "one space", "both", "ratio"
  compare("units of a device space", "device")
  compare("shared units, host_space's too", "shared")
  compare("whole build", "whole")
  printf "%-34s %9.2f %9.2f %6.2f\n", "stripped library, MB", one_bytes / 1e6, both_bytes / 1e6, one_bytes / both_bytes

  printf "\n%-34s %9s %9s\n", "Family, for one space", "seconds", "share"
  fflush()
  by_time = "sort -k2,2nr"
  for (name in family) printf "%-34s %9.1f %8.0f%%\n", name, family[name], 100 * family[name] / sum["one", "whole"] | by_time
  close(by_time)

  example = seconds["consumer", "example.o"]
  complex = seconds["consumer", "complex.o"]
  printf "\nexamples/solve.cpp compiles in %.2f s, and <complex> alone in %.2f s.\n", example, complex

  printf "\n%-34s %9s %9s\n", "Target", "measured", "at most"
  judge("device units, one space / both", sum["one", "device"] / sum["both", "device"], 0.55)
  judge("example / <complex>", example / complex, 3)
  judge("whole build, CPU minutes", sum["one", "whole"] / 60, 9)
  judge("largest process, GB", most_kib * 1024 / 1e9, 2)
  exit missed
}
