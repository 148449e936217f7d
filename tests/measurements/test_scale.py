from retina_monai.geometry.units import scale_objection


def test_without_a_disc_the_field_must_be_of_a_usual_size(round_field):
    assert scale_objection(10, round_field(1300), None) is None
    assert "makes the field of view 52 mm across" in scale_objection(40, round_field(1300), None)
