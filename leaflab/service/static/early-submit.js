// A form that is submitted before the page's modules have loaded would reload the page and lose what was
// typed. This plain script runs first, and submits the form again once they have loaded.

function postponeSubmit(event) {
  event.preventDefault();
  event.stopPropagation();
  addEventListener("DOMContentLoaded", () => event.target.requestSubmit());
}

addEventListener("submit", postponeSubmit, true);
addEventListener("DOMContentLoaded", () => removeEventListener("submit", postponeSubmit, true));
