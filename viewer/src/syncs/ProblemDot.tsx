import { useSources } from "../api/queries";

export function ProblemDot() {
  const hasProblems = useSources().data?.some((source) => source.open_problems.length > 0);
  if (!hasProblems) return null;
  const label = "Some rows were not understood";
  return <span className="problem-dot" role="img" aria-label={label} title={label} />;
}
