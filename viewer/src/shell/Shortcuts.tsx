const SHORTCUTS: [keys: string[], effect: string][] = [
  [["/"], "Search"],
  [["C"], "Focus the selected card, or the centre"],
  [["←", "↑", "↓", "→"], "Move from card to card"],
  [["Enter"], "Open a card's details"],
  [["D"], "Move into the details"],
  [["F"], "Fit the graph to the screen"],
  [["L"], "Lay the graph out again"],
  [["+", "-"], "Zoom"],
  [["Esc"], "Release the column, close the details, or turn the lens off"],
];

export function Shortcuts() {
  return (
    <dl className="shortcuts">
      {SHORTCUTS.map(([keys, effect]) => (
        <div key={effect}>
          <dt>{effect}</dt>
          <dd>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
