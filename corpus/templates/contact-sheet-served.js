// What the sheet does when `eigenlips review` serves it: marks go straight to the study.
async function answer(action, values) {
  const response = await fetch(action, { method: "POST", body: JSON.stringify(values) }).catch(() => {
    throw Error("That was not done: eigenlips review has stopped. Earlier marks are saved. Run it again, and use the new page.");
  });
  if (!response.ok) throw Error(await response.text());
  return response.json();
}

$("#apply").onclick = async () => {
  await changes;
  $("main").inert = true;
  say("Importing… The terminal shows how far it is.");
  if (await ask("apply")) location.reload();
  else $("main").inert = false;
};
$("#finish").onclick = async () => {
  await changes;
  if (await ask("finish")) $("main").replaceChildren(html("h1", {}, "The review is finished"),
    html("p", {}, "The marks are saved in the study, and eigenlips build uses them. You can close this page."));
};
takeState(review);
