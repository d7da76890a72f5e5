const ROWS_AT_ONCE = 100;
const find = document.getElementById("find");
const groups = [...document.querySelectorAll(".group")].map((section) => {
  const rows = [...section.querySelectorAll("details")];
  const more = Object.assign(document.createElement("button"), { className: "more" });
  const group = { section, rows, more, limit: ROWS_AT_ONCE, texts: null };
  section.append(more);
  more.addEventListener("click", () => {
    group.limit *= 3;
    show(group);
  });
  return group;
});

function words(row) {
  const [id, behavior] = row.firstChild.children;
  return `${id.textContent} ${behavior.textContent}`.toLowerCase();
}

function show(group) {
  const wanted = find.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (wanted.length) group.texts ??= group.rows.map(words);
  let found = 0;
  group.rows.forEach((row, index) => {
    const matches = wanted.every((word) => group.texts[index].includes(word));
    const hidden = !matches || ++found > group.limit;
    if (row.hidden !== hidden) row.hidden = hidden;
  });
  group.section.hidden = !found;
  group.more.hidden = found <= group.limit;
  group.more.textContent = `Show more (${(found - group.limit).toLocaleString("en")} left)`;
  return found;
}

function showAll() {
  const found = groups.map(show).some(Boolean);
  document.getElementById("none").hidden = found || !find.value;
}

async function unpack(pack) {
  const bytes = Uint8Array.from(atob(pack.dataset.details), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

document.addEventListener(
  "toggle",
  async ({ target: row }) => {
    const pack = row.parentElement;
    if (!pack.dataset.details || row.children.length > 1) return;
    const detail = row.appendChild(Object.assign(document.createElement("div"), { className: "detail" }));
    // Escaped when the page was written, like the rest of it.
    detail.innerHTML = (await unpack(pack))[[...pack.children].indexOf(row)];
  },
  true,
);

find.addEventListener("input", showAll);
find.hidden = !groups.length;
showAll();
document.body.classList.add("ready");
