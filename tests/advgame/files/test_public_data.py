import pytest

from advgame.files import read_dataset


@pytest.mark.parametrize(
    ("name", "rows", "positives", "features"),
    [
        ("lingspam.tar.gz", 2893, 481, None),
        ("enron1.tar.gz", 5172, 1500, None),
        ("spamassassin.tar.gz", 3000, 500, None),
        ("sms/SMSSpamCollection", 5574, 747, None),
        ("sms/spam.csv", 5572, 747, None),
        ("spambase", 4601, 1813, 57),
        ("phishing.arff", 11055, 4898, 30),
        ("credit-g.csv", 1000, 300, 20),
    ],
)
def test_each_data_set_reads_with_no_option(data, name, rows, positives, features):
    dataset = read_dataset(data / name)
    assert (len(dataset), dataset.malicious.sum()) == (rows, positives)
    assert features == (None if dataset.is_text else dataset.instances.shape[1])
