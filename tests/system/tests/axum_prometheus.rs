//! A program whose recorder is of `metrics` 0.24. That recorder is the process's, so this test has a process of its own.

#[tokio::test]
async fn it_shows_the_metrics_of_a_generator() {
    let (_layer, recorder) = axum_prometheus::PrometheusMetricLayer::pair();
    nivis::Generator::without_store(7).unwrap().record_metrics("orders");
    let text = recorder.render();
    for line in
        [r#"nivis_node{generator="orders"} 7"#, r#"nivis_lost_records_total{generator="orders"} 0"#]
    {
        assert!(text.lines().any(|shown| shown == line), "{text}");
    }
}
