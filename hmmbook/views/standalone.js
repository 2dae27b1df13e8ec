// Steps through `film`, whose frames were all drawn when the file was exported.
const [back, next, play, step, frame] = ["back", "next", "play", "step", "frame"].map((id) =>
  document.getElementById(id),
);
const last = film.frames.length - 1;
let [position, state] = film.first;
let timer = null;

function show(to) {
  position = Math.min(Math.max(to, 0), last);
  const choices = film.frames[position];
  frame.innerHTML = choices[state % choices.length];
  step.value = position;
  if (timer && position === last) toggle();
}

function toggle() {
  timer = timer ? clearInterval(timer) : setInterval(() => show(position + 1), 1100);
  play.textContent = timer ? "Pause" : "Play";
}

step.max = last;
step.oninput = () => show(Number(step.value));
back.onclick = () => show(position - 1);
next.onclick = () => show(position + 1);
play.onclick = toggle;
frame.onclick = ({ target }) => {
  const cell = target.dataset;
  if (cell.time === undefined) return;
  if (cell.state >= 0) state = Number(cell.state);
  show(film.positions[cell.time]);
};
document.onkeydown = (event) => {
  const count = film.frames[0].length;
  const moves = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  if (!(event.key in moves)) return;
  event.preventDefault();
  state = (state + count + moves[event.key][1]) % count;
  show(position + moves[event.key][0]);
};
show(position);
