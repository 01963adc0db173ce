import pandas as pd
import pytest

from eigenlips.analysis import analyze, contrast, read_trials, score_trials
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.errors import InputError

HEADER = "subject,condition,item,target,response"


@pytest.fixture
def write(tmp_path):
    def write(name, *lines):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for title, table in sheets.items():
            table.to_excel(book, sheet_name=title, index=False)
    return path


def test_tables_from_excel_equal_the_clean_one(draw, tmp_path):
    clean = draw({"original": 0.7, "pca5-test": 0.4})
    clean.to_csv(tmp_path / "clean.csv", index=False)
    loud = clean.apply(lambda column: column.str.upper()).rename(columns=str.title)
    lines = loud.to_csv(index=False, sep=";").splitlines()
    text = "\r\n".join(["Lip reading;;", "", *lines[:5], ";;;;;", *lines[5:]])
    (tmp_path / "excel.csv").write_text(text, encoding="utf-8-sig", newline="")
    loud.to_excel(tmp_path / "book.xlsx", index=False, startrow=2)
    expected = score_trials(read_trials(tmp_path / "clean.csv"))
    assert "007" in set(expected.item)
    for name in ("excel.csv", "book.xlsx"):
        assert score_trials(read_trials(tmp_path / name)).equals(expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("robot,07", "the observer 'robot'"),
        ("human,", "no subject"),
        ("machine,human", "a machine"),
    ],
)
def test_a_bad_row_is_named(write, tmp_path, cli, cells, message):
    path = write("t.csv", f"observer,{HEADER}", "human,1,c,1,1,1", f"{cells},c,2,1,1")
    output = cli("analyze", path, "-o", tmp_path / "out", status=2)
    assert f"{path}, line 3 (" in output and f") has {message}" in output


def test_qualtrics_header_rows_are_no_trials(write, prepared, tmp_path):
    labels = "Who are you?,Version,Clip,Said,What did she say?"
    ids = ",".join(f'"{{""ImportId"":""QID{k}""}}"' for k in range(5))
    rows = [f"s1,c,{item},moon,moon" for item in range(3)]
    excel = write("excel.csv", f"ResponseId,{HEADER}", f"Response ID,{labels}", f"R_1,{rows[0]}")
    for table, n_trials in (
        (write("survey.csv", HEADER, labels, ids, *rows), 3),
        (workbook(tmp_path / "survey.xlsx", first=pd.read_csv(excel)), 1),
    ):
        found = prepared(table)
        assert list(found.table["subject"]) == ["s1"] * n_trials
        assert "Further header rows" in found.notes[0]


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, "Your ID,Condition,Item,Target word,What did you see?"],
        [f"{HEADER},RecordedDate", "Kennung,Bedingung,Film,Wort,Antwort,Aufgezeichnetes Datum"],
    ],
)
def test_a_row_of_labels_is_no_trial_without_the_ids(write, prepared, lines):
    found = prepared(write("survey.csv", *lines, "s1,c,a,moon,moon", "s1,c,b,boat,moon"))
    assert found.table["words_right"].tolist() == [1, 0]


def test_a_table_of_one_condition_can_say_so(write, answered):
    path = write("one.csv", "subject,item,target,response", "s1,a,moon,moon")
    assert answered(path, "--column condition=none").table["condition"].tolist() == ["all"]


def test_a_sheet_for_each_subject_is_suggested(answered, table, tmp_path):
    trials = table(["moon", "boat"], ["moon", "moon"]).drop(columns="subject")
    path = workbook(tmp_path / "book.xlsx", ann=trials, bo=trials.assign(response="boat"))
    assert answered(path, "--column subject=sheet").subjects["subject"].tolist() == ["ann", "bo"]


def test_builder_files_with_mapped_columns(write):
    header = "movie,Corr Ans,condition,key_resp.keys,response,participant,"
    paths = [
        write(f"{who}.csv", header, f",,,,space,{who},", f"a.mp4,007,c,{keys},,{who},")
        for who, keys in (("001", "\"['0', '0', '7', 'return']\""), ("002", "None"))
    ]
    columns = {"subject": "participant", "item": "movie", "target": "corr ans"}
    scored = score_trials(read_trials(*paths, columns=columns | {"response": "key_resp.keys"}))
    assert dict(zip(scored.subject, scored.words_right, strict=True)) == {"001": 3, "002": 0}
    with pytest.raises(InputError, match="--column subject=participant --column item=movie"):
        read_trials(*paths)


def test_each_file_has_its_own_names(write, prepared, answered):
    paths = [
        write("ours.csv", HEADER, "1,c,a,moon,moon"),
        write("lab2.csv", "PID,condition,item,target,typed", "2,c,a,moon,moon"),
        write("lab3.csv", "PID,who,condition,item,target,response", "x,3,c,a,moon,noon"),
    ]
    before = "--column subject=PID --column subject=who --column response=typed"
    found = answered(paths, "--column lab3.csv:subject=who", before).table
    assert dict(zip(found.subject, found.words_right, strict=True)) == {"1": 1, "2": 1, "3": 0}
    with pytest.raises(InputError, match="has a column named typo"):
        prepared(paths[0], "--column response=typo")


def test_columns_come_from_a_files_name(write, prepared, answered):
    lines = ["condition,item,target,response", "c,a,moon,moon"]
    visits = [write(f"{name}.csv", *lines) for name in ("s1_day1_x", "s1_day2_y_z", "s2_day1_x")]
    found = prepared(visits, "--name-pattern {subject}_day{session}_*").table
    assert found[["subject", "session"]].to_numpy().tolist() == [["s1", 1], ["s1", 2], ["s2", 1]]
    machines = write("trials.csv", f"{HEADER},observer", "best,c,a,moon,moon,machine")
    for option in ("--subject-from-name", "--name-pattern {subject}_*"):
        assert prepared([visits[0], machines], option).scores.observers == ["human", "best"]
    folders = [write(f"{name}/data.csv", *lines) for name in ("ann", "bo")]
    found = answered(folders, '--name-pattern "{subject}/*"', "--subject-from-name").table
    assert list(found.subject) == ["ann", "bo"]
    with pytest.raises(InputError, match="does not fit the pattern"):
        prepared(folders, "--name-pattern {subject}_*")


def test_our_events_files_need_no_option(write, prepared):
    lines = ["condition\titem\tstim_file\ttarget\tresponse\tfirst_key_time"]
    lines += ["original\ta\ta.mkv\tthree one seven\tone seven\t0.5"]
    found = prepared([write(f"sub-{who}_task-digits_events.tsv", *lines) for who in ("01", "02")])
    assert found.table[["subject", "words_right"]].to_numpy().tolist() == [["01", 0], ["02", 0]]


def test_a_copy_of_a_file_or_a_sheet_asks(draw, tmp_path, prepared, answered):
    trials = draw({"a": 0.7})
    for name in ("t.csv", "t (1).csv"):
        trials.to_csv(tmp_path / name, index=False)
    assert len(prepared([tmp_path / "t.csv"] * 2).table) == len(trials)
    assert len(answered(sorted(tmp_path.iterdir()), "--repeats keep").table) == 2 * len(trials)
    book = workbook(tmp_path / "t.xlsx", raw=trials, cleaned=trials[5:])
    assert len(answered(book, "--where sheet!=cleaned").table) == len(trials)
    assert len(prepared(book, "--where sheet=cleaned").table) == len(trials) - 5


def test_no_sheet_is_passed_over_in_silence(draw, tmp_path, prepared, answered):
    first, second = draw({"a": 0.7}), draw({"a": 0.7}, seed=1)
    notes = pd.DataFrame({"Remarks": ["none"]})
    renamed = second.rename(columns={"subject": "Participant"})
    book = workbook(tmp_path / "t.xlsx", Notes=notes, May=first, June=renamed)
    found = answered(book, "--column subject=Participant")
    assert found.table["sheet"].value_counts().to_dict() == {"May": 96, "June": 96}
    assert "hold no trial table: 'Notes'" in " ".join(found.notes)
    own = first.drop(columns="subject")
    book = workbook(tmp_path / "t.xlsx", ann=own[:5], bo=own[5:9])
    assert list(prepared(book, "--column subject=sheet").subjects.trials) == [5, 4]


def test_where_keeps_rows(write, prepared, answered):
    settings = [("-20.0", "A"), ("-20.0", "AV"), ("5.0", "Av"), ("", "V")]
    rows = [f"1,c,{n},moon,moon,{snr},{mode}" for n, (snr, mode) in enumerate(settings)]
    people = write("people.csv", f"{HEADER},SNR,mode", *rows)
    machine = write("machine.csv", f"{HEADER},observer", "m,c,9,moon,moon,machine")

    def items(options):
        return "".join(prepared([people, machine], options).table["item"])

    assert items("--where snr=-20") == "019"
    assert items("--where snr=-20 --where SNR=5 --where mode!=a") == "129"
    assert items("--where snr=") == "39"
    assert "".join(answered(people, "--distinct mode", "--where mode=AV").table["item"]) == "1"
    with pytest.raises(InputError, match="but snr holds"):
        items("--where snr=20")
    with pytest.raises(InputError, match="but the columns are"):
        items("--where noise=20")


def test_further_columns_are_numbers_only_where_they_plainly_are(write):
    rows = ["1;c;a;moon;moon;-2,5;007;1,234;3", "1;c;b;moon;moon;NA;12;987;"]
    table = read_trials(write("t.csv", HEADER.replace(",", ";") + ";snr;code;rt;block", *rows))
    assert table[["snr", "code", "rt", "block"]].iloc[0].tolist() == [-2.5, "007", "1,234", 3]


def test_right_or_wrong_alone_is_enough(data, prepared, answered):
    path = data / "statistics/brown-2021.csv"
    names = "--column subject=PID --column condition=modality --column item=stim"
    found = answered(path, f"{names} --column correct=acc")
    given = pd.read_csv(path, keep_default_na=False)
    assert len(found.table) == len(given) and found.scores.scoring == "correct"
    assert found.scores.trials["item_code"].nunique() == given["stim"].nunique() == 543
    assert found.subjects["finished"].all()
    means = given.groupby("modality")["acc"].mean()
    difference = contrast(found.table, "Audiovisual", "Audio-only").difference
    assert difference == pytest.approx(means["Audiovisual"] - means["Audio-only"])

    by_factor = prepared(
        path, names.replace("--column condition=", "--factor ") + " --column correct=acc"
    )
    assert by_factor.scores.trials.equals(found.scores.trials)

    names = "--column subject=id --column condition=btype --column correct=r2"
    found = prepared(data / "statistics/verbal-aggression.csv", names)
    assert found.table["words_right"].sum() == (found.table["r2"] == "Y").sum() > 0


def test_a_table_of_marks_is_analysed(draw):
    trials = draw({"a": 0.9, "b": 0.7})
    marks = (trials.target == trials.response).map({True: "right", False: "wrong"})
    alone = trials.drop(columns=["target", "response"]).assign(correct=marks)
    quick = AnalysisSettings(mixed_model_subjects=0)
    whole = analyze(trials, quick).tables["accuracy"]["whole"]
    for table in (alone, read_trials(trials, scoring="whole")):
        assert analyze(table, quick).tables["accuracy"]["accuracy"].tolist() == whole.tolist()


def test_marks_that_are_missing_or_disagree_ask(table, answered, prepared):
    trials = table(["two", "sea", "sun"], ["too", "sea", ""], correct=["1", "1", "0"])
    assert answered(trials, "--scoring correct").table.words_right.tolist() == [1, 1, 0]
    assert answered(trials, "--scoring position").table.words_right.tolist() == [0, 1, 0]
    assert prepared(trials[1:]).scores.scoring == "position"
    mixed = [trials[1:], trials[:1].drop(columns="response")]
    assert answered(mixed, "--scoring correct").table.words_right.tolist() == [1, 0, 1]
    gap = trials.drop(columns="response").assign(correct=["1", "", "0"])
    assert answered(gap, "--false correct=").table.words_right.tolist() == [1, 0, 0]
    assert answered(gap, "--where correct!=").table.words_right.tolist() == [1, 0]


def test_python_is_told_its_own_form_of_the_option(table):
    with pytest.raises(InputError) as stop:
        score_trials(table(["13"], ["30"]))
    assert "numerals='whole'" in stop.value.__notes__[0]
    with pytest.raises(InputError, match="must be one of position"):
        read_trials(table(["13"], ["30"]), scoring="any")


def test_a_first_subject_without_a_date_loses_no_trial(write, prepared):
    rows = ["s1,c,a,moon,moon,unknown", "s1,c,b,boat,moon,unknown", "s2,c,a,moon,moon,2026-01-02"]
    assert len(prepared(write("dated.csv", f"{HEADER},StartDate", *rows)).table) == 3


def test_a_number_beside_the_same_with_a_letter_is_asked_about(table, answered, prepared):
    def of(*subjects, **columns):
        return pd.concat([table(["moon"], ["moon"], subject=id_, **columns) for id_ in subjects])

    assert len(answered(of("P01", "1", "2"), "--same subject").subjects) == 2
    assert len(answered(of("P01", "1", "2"), "--distinct subject").subjects) == 3
    assert len(prepared(of("p1", "s1", "c1", "2")).subjects) == 4
    assert len(prepared(of("p1", "01", added_trial=False)).subjects) == 2  # a study's own


@pytest.mark.parametrize(
    ("titles", "facts", "two"),
    [
        (("lab1", "lab2"), ("", ""), ["lab1-01", "lab2-01"]),
        (("Deaf_day1", "Hearing_day1"), ("", ""), ["deaf-01", "hearing-01"]),
        (("Bonn", "Kiel"), ("23", "31"), ["bonn-01", "kiel-01"]),
    ],
)
def test_an_id_in_two_tables_asks_if_it_may_be_two_people(
    table, answered, prepared, tmp_path, titles, facts, two
):
    sheets = {
        title: table(["moon", "boat"], ["moon", answer], age=age)
        for title, age, answer in zip(titles, facts, ("boat", "fish"), strict=True)
    }
    for title, sheet in sheets.items():
        sheet.to_csv(tmp_path / f"{title}.csv", index=False)
    for sources in (workbook(tmp_path / "book.xlsx", **sheets), sorted(tmp_path.glob("*.csv"))):
        found = answered(sources, "--groups between")
        assert found.subjects["subject"].tolist() == two
        assert len(answered(sources, "--groups within").subjects) == 1
    later = found.table.assign(response=found.table["target"], item="later")
    assert prepared([found.table, later]).subjects["subject"].tolist() == two


def test_visits_pool_though_a_birthday_has_passed(table, prepared, tmp_path):
    first, second = (table(["moon"], ["moon"], age=age, sex=s) for age, s in ((23, "f"), (24, "F")))
    found = prepared(workbook(tmp_path / "deaf.xlsx", May=first, June=second))
    assert len(found.subjects) == 1
    assert any("is taken as one person" in note for note in found.notes)
